#include "os/files/descriptors.h"

#include <dirent.h>
#include <fmt/core.h>
#include <linux/close_range.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/private_fd.h"
#include "base/raw_syscall.h"
#include "os/files/proc_self.h"

namespace mylna::os {
namespace {

bool lists_our_descriptors(int fd) {
  const std::string path = path_of_descriptor(fd);
  return (path.ends_with("/fd") || path.ends_with("/fdinfo")) &&
         path.starts_with(fmt::format("/proc/{}/", getpid()));
}

}  // namespace

bool names_private_descriptor(const Call& call) {
  for (unsigned descriptors = syscalls::descriptor_arguments(call); descriptors != 0;
       descriptors &= descriptors - 1) {
    if (PrivateFd::is_private(static_cast<int>(call.args[__builtin_ctz(descriptors)]))) return true;
  }
  return false;
}

long duplicate_descriptor(Thread& thread, const Call& call) {
  PrivateFd::vacate(static_cast<int>(call.args[1]));
  return blocking_syscall(thread, call);
}

long close_descriptors(const Call& call) {
  auto first = static_cast<unsigned>(call.args[0]);
  const auto last = static_cast<unsigned>(call.args[1]);
  if (first > last) return -EINVAL;
  for (const unsigned ours : PrivateFd::all()) {
    if (ours < first || ours > last) continue;
    if (const long result = ours > first ? raw_syscall(SYS_close_range, first, ours - 1, call.args[2]) : 0;
        result != 0)
      return result;
    first = ours + 1;
  }
  return first > last ? 0 : raw_syscall(SYS_close_range, first, last, call.args[2]);
}

long read_directory(Thread& thread, const Call& call) {
  for (;;) {
    const long read = blocking_syscall(thread, call);
    long kept = read;
    for (long offset = 0; offset < kept;) {
      auto* entry = pointer_to<dirent64>(call.args[1] + offset);
      const int length = entry->d_reclen;
      const char* name = static_cast<const char*>(entry->d_name);
      char* end = nullptr;
      const long number = std::strtol(name, &end, 10);
      if (end != name && *end == 0 && PrivateFd::is_private(static_cast<int>(number)) &&
          lists_our_descriptors(static_cast<int>(call.args[0]))) {
        kept -= length;
        std::memmove(entry, pointer_to(address_of(entry) + length), kept - offset);
      } else {
        offset += length;
      }
    }
    // An empty result would mean the end of the directory.
    if (kept != 0 || read == 0) return kept;
  }
}

}  // namespace mylna::os
