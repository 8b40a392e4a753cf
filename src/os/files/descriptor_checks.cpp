#include "os/files/descriptor_checks.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "os/tasks/task.h"
#include "report/descriptor_tracker.h"

namespace mylna::os {
namespace {

report::DescriptorTracker* descriptor_tracker;

// A vfork child has descriptors of its own, and its parent's tracker.
bool tracks_descriptors() { return descriptor_tracker != nullptr && !shares_parents_memory(); }

// Calls whose result is the lowest free number.
bool picks_descriptor(std::uint64_t number) {
  constexpr std::array kCalls{SYS_open,         SYS_openat,        SYS_openat2,          SYS_creat,
                              SYS_dup,          SYS_socket,        SYS_accept,           SYS_accept4,
                              SYS_epoll_create, SYS_epoll_create1, SYS_eventfd,          SYS_eventfd2,
                              SYS_inotify_init, SYS_inotify_init1, SYS_memfd_create,     SYS_timerfd_create,
                              SYS_pidfd_open,   SYS_mq_open,       SYS_open_by_handle_at};
  return std::find(kCalls.begin(), kCalls.end(), number) != kCalls.end();
}

// Numbers count down, and start again at the top. They stay below what select() can take.
int move_to_unused_number(int fd) {
  static std::mutex mutex;
  static int last = 0;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const int top = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, FD_SETSIZE)) - 1;
  const int command = (fcntl(fd, F_GETFD) & FD_CLOEXEC) != 0 ? F_DUPFD_CLOEXEC : F_DUPFD;
  const std::lock_guard lock(mutex);
  for (int tries = top - fd; tries > 0; --tries) {
    last = last - 1 > fd && last <= top ? last - 1 : top;
    if (fcntl(last, F_GETFD) >= 0) continue;
    const int moved = fcntl(fd, command, last);
    if (moved < 0) break;
    close(fd);
    return moved;
  }
  return fd;
}

void report_bad_descriptors(Thread& thread, const Call& call) {
  for (unsigned arguments = syscalls::descriptor_arguments(call); arguments != 0;
       arguments &= arguments - 1) {
    const auto fd = static_cast<int>(call.args[__builtin_ctz(arguments)]);
    process().obey(descriptor_tracker->misused(fd, call.number == SYS_close, tool::Process::identify(thread),
                                               process().stack_of(thread)),
                   thread);
  }
}

}  // namespace

void start_descriptor_checks() {
  if (process().options.track_fds == options::TrackFds::kNo) return;
  descriptor_tracker = new report::DescriptorTracker(process().options, process().reporter, process().log);
}

long check_descriptors(Thread& thread, const Call& call, long result) {
  if (result == -EBADF && tracks_descriptors()) report_bad_descriptors(thread, call);
  const options::ModifyFds modify = process().options.modify_fds;
  if (modify == options::ModifyFds::kNo || !picks_descriptor(call.number)) return result;
  const long lowest = modify == options::ModifyFds::kYes ? STDERR_FILENO + 1 : 0;
  return result < lowest ? result : move_to_unused_number(static_cast<int>(result));
}

void note_opened_descriptor(const Thread& thread, int fd) {
  if (tracks_descriptors()) descriptor_tracker->opened(fd, process().stack_of(thread));
}

void note_closed_descriptor(const Thread& thread, int fd) {
  if (tracks_descriptors()) descriptor_tracker->closed(fd, process().stack_of(thread));
}

void note_closed_range(Thread& thread, const Call& call) {
  if (!tracks_descriptors() || (call.args[2] & CLOSE_RANGE_CLOEXEC) != 0) return;
  // A longer range is expected to have gaps.
  if (const auto fd = static_cast<int>(call.args[0]); fd >= 0 && fd == static_cast<int>(call.args[1])) {
    process().obey(
        descriptor_tracker->misused(fd, true, tool::Process::identify(thread), process().stack_of(thread)),
        thread);
  }
  descriptor_tracker->closed_range(call.args[0], call.args[1], process().stack_of(thread));
}

void report_open_descriptors(Thread& thread) {
  if (tracks_descriptors()) process().obey(descriptor_tracker->report_open(), thread);
}

}  // namespace mylna::os
