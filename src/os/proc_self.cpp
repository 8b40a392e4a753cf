#include "os/proc_self.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "os/kernel_placement.h"

extern "C" char __executable_start, etext, edata;

namespace mylna::os {
namespace {

bool names_own_file(std::string_view path, std::string_view file) {
  if (!path.starts_with("/proc/") || !path.ends_with(file)) return false;
  const std::string_view process = path.substr(6, path.size() - 6 - file.size());
  return process == "self" || process == "thread-self" || process == std::to_string(getpid());
}

int path_argument(std::uint64_t number) {
  switch (number) {
    case SYS_open:
    case SYS_stat:
    case SYS_access:
    case SYS_readlink: return 0;
    case SYS_openat:
    case SYS_openat2:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat: return 1;
    default: return -1;
  }
}

// A snapshot without the lines of the runtime, which lie above the guest's.
long open_maps(int flags) {
  const std::string text = read_host_maps();
  if (text.empty()) return -errno;
  std::string kept;
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    const Address address = std::strtoull(&text[start], nullptr, 16);
    if (address >= guest::kGuestEnd) break;
    const std::string_view line = std::string_view(text).substr(start, end - start);
    const char* name = address == kernel().vdso.start       ? "[vdso]"
                       : address == guest::kBreakZone.start ? "[heap]"
                                                            : nullptr;
    kept += name != nullptr ? fmt::format("{:72} {}\n", line, name) : fmt::format("{}\n", line);
  }
  const int copy = memfd_create("maps", (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
  if (copy < 0) return -errno;
  if (pwrite(copy, kept.data(), kept.size(), 0) >= 0) return copy;
  close(copy);
  return -ENOMEM;
}

}  // namespace

bool names_own_executable(std::string_view path) { return names_own_file(path, "/exe"); }

std::optional<long> access_proc_self(Thread& thread, const Call& call) {
  const int index = path_argument(call.number);
  if (index < 0) return std::nullopt;
  const auto start = guest::read<std::array<char, 6>>(call.args[index]);
  if (!start || std::memcmp(start->data(), "/proc/", start->size()) != 0) return std::nullopt;
  const std::string path = guest::read_string(call.args[index]).value_or("");
  if ((call.number == SYS_open || call.number == SYS_openat) && names_own_file(path, "/maps")) {
    return open_maps(static_cast<int>(call.args[index + 1]));
  }
  if (!names_own_executable(path)) return std::nullopt;
  const std::string& executable = kernel().executable;
  if (call.number == SYS_readlink || call.number == SYS_readlinkat) {
    const auto room = static_cast<int>(call.args[index + 2]);
    if (room <= 0) return -EINVAL;
    const std::size_t length = std::min<std::size_t>(executable.size(), room);
    return guest::copy_out(call.args[index + 1], executable.data(), length) ? static_cast<long>(length)
                                                                            : -EFAULT;
  }
  const std::uint64_t flags = call.number == SYS_statx        ? call.args[2]
                              : call.number == SYS_newfstatat ? call.args[3]
                                                              : 0;
  if ((flags & AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  Call changed = call;
  changed.args[index] = address_of(executable.c_str());
  return blocking_syscall(thread, changed);
}

void present_process(Range arguments, Range environment, Range auxv, Address initial_sp,
                     const std::string& path) {
  const Address host_break = raw_syscall(SYS_brk);
  prctl_mm_map map{.start_code = address_of(&__executable_start),
                   .end_code = address_of(&etext),
                   .start_data = address_of(&etext),
                   .end_data = address_of(&edata),
                   .start_brk = host_break,
                   .brk = host_break,
                   .start_stack = initial_sp,
                   .arg_start = arguments.start,
                   .arg_end = arguments.end,
                   .env_start = environment.start,
                   .env_end = environment.end,
                   .auxv = pointer_to<__u64>(auxv.start),
                   .auxv_size = static_cast<__u32>(auxv.size()),
                   .exe_fd = ~0U};
  prctl(PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map, 0);
  prctl(PR_SET_NAME, basename(path.c_str()));
}

}  // namespace mylna::os
