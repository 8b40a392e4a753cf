#include "os/files/open_request.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "guest/memory.h"

namespace mylna::os {

std::optional<OpenRequest> OpenRequest::of(const Call& call) {
  const auto& args = call.args;
  const auto directory = static_cast<int>(args[0]);
  switch (call.number) {
    case SYS_open: return OpenRequest{AT_FDCWD, args[0], {args[1], args[2]}};
    case SYS_creat: return OpenRequest{AT_FDCWD, args[0], {O_CREAT | O_WRONLY | O_TRUNC, args[1]}};
    case SYS_openat: return OpenRequest{directory, args[1], {args[2], args[3]}};
    case SYS_openat2: {
      const auto how = guest::read<open_how>(args[2]);
      if (!how || args[3] < sizeof(open_how) || args[3] > kPageSize) return std::nullopt;
      for (Address later = args[2] + sizeof(open_how); later < args[2] + args[3]; ++later) {
        if (guest::read<char>(later) != 0) return std::nullopt;
      }
      return OpenRequest{directory, args[1], *how, true};
    }
    default: return std::nullopt;
  }
}

long OpenRequest::perform(Thread& thread) const {
  const auto base = static_cast<std::uint64_t>(directory);
  return blocking_syscall(thread, is_openat2 ? Call{SYS_openat2, {base, path, address_of(&how), sizeof how}}
                                             : Call{SYS_openat, {base, path, how.flags, how.mode}});
}

}  // namespace mylna::os
