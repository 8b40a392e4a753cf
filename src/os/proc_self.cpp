#include "os/proc_self.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/proc_files.h"
#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "guest/memory.h"

extern "C" char __executable_start, etext, edata;

namespace mylna::os {
namespace {

bool names_own_file(std::string_view path, std::string_view file) {
  if (!path.starts_with("/proc/") || !path.ends_with(file)) return false;
  const std::string_view process = path.substr(6, path.size() - 6 - file.size());
  const std::string_view group = process.substr(0, process.find("/task/"));
  return group == "self" || group == "thread-self" || group == std::to_string(getpid());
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

// The call's path from the root, if it may name one of our files.
std::string proc_path(const Call& call, int index) {
  std::string path = guest::read_string(call.args[index]).value_or("");
  const std::size_t name_start = path.rfind('/') + 1;
  const std::string name = '/' + path.substr(name_start);
  if (name != "/exe" && name != "/maps" && name != "/smaps" && name != "/mem") return {};
  if (names_own_file(path, name)) return path;
  const int base = index == 0 ? AT_FDCWD : static_cast<int>(call.args[0]);
  const int folder = openat(base, (path.substr(0, name_start) + '.').c_str(), O_PATH | O_CLOEXEC);
  if (folder < 0) return {};
  path = path_of_descriptor(folder) + name;
  close(folder);
  return path;
}

bool follows_last_link(const Call& call) {
  switch (call.number) {
    case SYS_open: return (call.args[1] & O_NOFOLLOW) == 0;
    case SYS_openat: return (call.args[2] & O_NOFOLLOW) == 0;
    case SYS_statx: return (call.args[2] & AT_SYMLINK_NOFOLLOW) == 0;
    case SYS_newfstatat:
    case SYS_faccessat2: return (call.args[3] & AT_SYMLINK_NOFOLLOW) == 0;
    default: return true;
  }
}

// Up to the lines of the runtime, which lie above the guest's.
std::string read_guest_maps(int fd) {
  std::string kept;
  std::string unread;
  std::array<char, 4096> piece;
  for (ssize_t got = 0; (got = read(fd, piece.data(), piece.size())) > 0;) {
    unread.append(piece.data(), got);
    for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1)) {
      const Address address = std::strtoull(unread.c_str(), nullptr, 16);
      if (address >= guest::kGuestEnd) return kept;
      const std::string_view line(unread.data(), end);
      const char* name = address == kernel().vdso.start       ? "[vdso]"
                         : address == guest::kBreakZone.start ? "[heap]"
                                                              : nullptr;
      kept += name != nullptr ? fmt::format("{:72} {}\n", line, name) : fmt::format("{}\n", line);
    }
  }
  return kept;
}

// A snapshot of maps or smaps, unless the limit on file sizes forbids one.
std::optional<long> open_maps(const std::string& path, int flags) {
  const int real = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (real < 0) return -errno;
  const std::string kept = read_guest_maps(real);
  close(real);
  if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur < kept.size()) return std::nullopt;
  const int copy = memfd_create("maps", (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
  if (copy < 0) return -errno;
  if (pwrite(copy, kept.data(), kept.size(), 0) >= 0) return copy;
  close(copy);
  return -ENOMEM;
}

std::atomic<bool> opened_own_memory;

// Hot patchers write code this way, past its protection.
std::optional<long> write_own_memory(Thread& thread, const Call& call) {
  const auto fd = static_cast<int>(call.args[0]);
  if (!names_own_file(path_of_descriptor(fd), "/mem")) return std::nullopt;
  const Address start = call.number == SYS_pwrite64 ? call.args[3] : lseek(fd, 0, SEEK_CUR);
  if (!guest::in_guest_space(start, call.args[2])) return -EIO;
  const long result = blocking_syscall(thread, call);
  if (result > 0) {
    process().translations->invalidate(Range::sized(start, result));
    tool().on_memory_written(Range::sized(start, result));
  }
  return result;
}

}  // namespace

std::string path_of_descriptor(int fd) { return read_link_in_proc(fmt::format("thread-self/fd/{}", fd)); }

bool names_own_executable(std::string_view path) { return names_own_file(path, "/exe"); }

std::optional<long> access_proc_self(Thread& thread, const Call& call) {
  if (opened_own_memory && (call.number == SYS_write || call.number == SYS_pwrite64))
    return write_own_memory(thread, call);
  const int index = path_argument(call.number);
  if (index < 0) return std::nullopt;
  const std::string path = proc_path(call, index);
  if (call.number == SYS_open || call.number == SYS_openat) {
    const auto flags = static_cast<int>(call.args[index + 1]);
    if (names_own_file(path, "/maps") || names_own_file(path, "/smaps")) return open_maps(path, flags);
    if (names_own_file(path, "/mem") && (flags & O_ACCMODE) != O_RDONLY) opened_own_memory = true;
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
  if (!follows_last_link(call)) return std::nullopt;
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
