#include "os/files/proc_self.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/proc_files.h"
#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "guest/memory.h"

extern "C" char __executable_start, etext, edata;
#include "os/files/own_executable.h"
#include "os/files/proc_maps.h"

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
    case SYS_stat:
    case SYS_access:
    case SYS_readlink: return 0;
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat: return 1;
    default: return -1;
  }
}

// The call's path from the root, if it may name one of our files.
std::string proc_path(int base, Address given) {
  std::string path = guest::read_string(given).value_or("");
  const std::size_t name_start = path.rfind('/') + 1;
  const std::string name = '/' + path.substr(name_start);
  if (name != "/exe" && name != "/maps" && name != "/smaps" && name != "/mem") return {};
  if (names_own_file(path, name)) return path;
  const int folder = openat(base, (path.substr(0, name_start) + '.').c_str(), O_PATH | O_CLOEXEC);
  if (folder < 0) return {};
  path = path_of_descriptor(folder) + name;
  close(folder);
  return path;
}

bool follows_last_link(const Call& call) {
  switch (call.number) {
    case SYS_statx: return (call.args[2] & AT_SYMLINK_NOFOLLOW) == 0;
    case SYS_newfstatat:
    case SYS_faccessat2: return (call.args[3] & AT_SYMLINK_NOFOLLOW) == 0;
    default: return true;
  }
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

long open_own_executable(Thread& thread, const OpenRequest& request) {
  // The kernel says whether it may follow the link.
  if (request.how.resolve != 0) {
    OpenRequest probe = request;
    probe.how = {O_PATH | O_CLOEXEC, 0, request.how.resolve};
    const long result = probe.perform(thread);
    if (result < 0) return result;
    close(static_cast<int>(result));
  }
  const std::string link = executable_link();
  const OpenRequest redirected{
      AT_FDCWD, address_of(link.c_str()), {request.how.flags, request.how.mode}, request.is_openat2};
  const auto refusal = refuse_writing_executable(thread, redirected);
  return refusal ? *refusal : redirected.perform(thread);
}

long open_file(Thread& thread, const Call& call, const OpenRequest& request) {
  const std::string path = proc_path(request.directory, request.path);
  if (names_own_executable(path) && !request.has(O_NOFOLLOW)) return open_own_executable(thread, request);
  if (const auto refusal = refuse_writing_executable(thread, request)) return *refusal;
  const long result = blocking_syscall(thread, call);
  if (result < 0 || request.has(O_PATH)) return result;
  if (names_own_file(path, "/maps") || names_own_file(path, "/smaps"))
    hide_runtime_mappings(static_cast<int>(result), request.has(O_CLOEXEC));
  if (names_own_file(path, "/mem") && request.has(O_ACCMODE)) opened_own_memory = true;
  return result;
}

}  // namespace

std::string path_of_descriptor(int fd) { return read_link_in_proc(fmt::format("thread-self/fd/{}", fd)); }

bool names_own_executable(std::string_view path) { return names_own_file(path, "/exe"); }

std::optional<long> access_proc_self(Thread& thread, const Call& call) {
  if (opened_own_memory && (call.number == SYS_write || call.number == SYS_pwrite64))
    return write_own_memory(thread, call);
  if (const auto result = access_maps_copy(call)) return result;
  if (const auto request = OpenRequest::of(call)) return open_file(thread, call, *request);
  const int index = path_argument(call.number);
  if (index < 0 || !follows_last_link(call) ||
      !names_own_executable(
          proc_path(index == 0 ? AT_FDCWD : static_cast<int>(call.args[0]), call.args[index])))
    return std::nullopt;
  const std::string link = executable_link();
  Call changed = call;
  changed.args[index] = address_of(link.c_str());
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
