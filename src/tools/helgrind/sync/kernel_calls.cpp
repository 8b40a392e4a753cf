#include "tools/helgrind/sync/kernel_calls.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "tools/helgrind/detector.h"
#include "tools/helgrind/memory/checks.h"
#include "tools/helgrind/sync/events.h"
#include "tools/helgrind/sync/library_calls.h"

namespace mylna::helgrind {
namespace {

constexpr int kNoArgument = -1;

// A call releases before it starts, and acquires once it has ended.
struct KernelEdges {
  int releases_file = kNoArgument, acquires_file = kNoArgument;  // the arguments with the descriptors
  std::optional<Channel> releases, acquires;
};

KernelEdges edges_of(const tool::Syscall& call) {
  using enum Channel;
  switch (call.number) {
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_vmsplice:
    case SYS_timerfd_settime:
    case SYS_close: return {.releases_file = 0};
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2: return {.acquires_file = 0};
    case SYS_sendfile: return {0, 1};
    case SYS_tee: return {1, 0};
    case SYS_splice: return {2, 0};
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_shutdown:
    case SYS_listen: return {.releases = kSockets};
    case SYS_connect: return {.releases = kSockets, .acquires = kSockets};
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4: return {.acquires = kSockets};
    case SYS_epoll_ctl: return {.releases = kReadiness};
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6: return {.acquires = kReadiness};
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_tgsigqueueinfo:
    case SYS_rt_sigaction:
    case SYS_alarm:
    case SYS_setitimer:
    case SYS_timer_settime: return {.releases = kSignals};
    case SYS_rt_sigtimedwait: return {.acquires = kSignals};
    case SYS_fcntl:
      if (const auto command = call.arguments[1];
          command != F_SETLK && command != F_SETLKW && command != F_OFD_SETLK && command != F_OFD_SETLKW)
        return {};
      [[fallthrough]];
    case SYS_flock: return {0, 0};
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_msgsnd:
    case SYS_msgrcv:
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
    case SYS_mq_notify:
    case SYS_io_submit:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    case SYS_membarrier: return {.releases = kOtherKernelObjects, .acquires = kOtherKernelObjects};
    default: return {};
  }
}

struct OpenFile {
  Address channel;
  bool can_be_awaited;
  bool is_nameless;  // an eventfd, a signalfd and so on, which all share one inode
};

// Both ends of a pipe have one inode. Those of a connection do not, so all sockets are one channel.
std::optional<OpenFile> file_at(std::uint64_t descriptor) {
  struct stat status {};
  if (fstat(static_cast<int>(descriptor), &status) != 0) return std::nullopt;
  if (S_ISSOCK(status.st_mode)) return OpenFile{address_of_channel(Channel::kSockets), true, false};
  return OpenFile{address_of_channel(Channel::kFirstFile) + status.st_ino % kFileChannels * kGranule,
                  !S_ISREG(status.st_mode) && descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO,
                  (status.st_mode & S_IFMT) == 0};
}

// The C library's own futexes belong to calls that are wrapped.
bool is_programs_futex(const ThreadState& thread) {
  const CodeMap& code = thread.detector->code;
  const Address pc = thread.thread->regs.rip;
  return !code.is_c_library(pc) ||
         (code.is_in_syscall_function(pc) && !code.is_c_library(thread.thread->frame_top->return_address));
}

int futex_command(const tool::Syscall& call) { return static_cast<int>(call.arguments[1]) & FUTEX_CMD_MASK; }

bool is_futex_wait(const tool::Syscall& call) {
  const int command = futex_command(call);
  return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI;
}

void before_futex(ThreadState& thread, const tool::Syscall& call) {
  if (is_programs_futex(thread)) {
    synchronise_on_word(thread, Range::sized(call.arguments[0], sizeof(int)),
                        is_futex_wait(call) ? Ordering::kAcquire : Ordering::kRelease);
  } else if (is_futex_wait(call)) {
    auto wait = awaited_lock(thread);
    thread.is_waiting_for_lock = wait.has_value();
    if (wait) thread.detector->deadlocks.begin_wait(thread, std::move(*wait));
  }
}

}  // namespace

void before_syscall(ThreadState& thread, const tool::Syscall& call) {
  if (call.number == SYS_futex) return before_futex(thread, call);
  if (!thread.detector->is_threaded) return;
  const KernelEdges edges = edges_of(call);
  bool makes_ready = edges.releases == Channel::kSockets;
  if (edges.releases) release_event(thread, address_of_channel(*edges.releases));
  if (const auto file =
          edges.releases_file == kNoArgument ? std::nullopt : file_at(call.arguments[edges.releases_file])) {
    release_event(thread, file->channel);
    makes_ready = file->can_be_awaited;
  }
  if (makes_ready) release_event(thread, address_of_channel(Channel::kReadiness));
}

void after_syscall(ThreadState& thread, const tool::Syscall& call, long result) {
  if (!thread.detector->is_threaded) return;
  if (call.number == SYS_futex) {
    if (result == 0 && is_futex_wait(call) && is_programs_futex(thread))
      synchronise_on_word(thread, Range::sized(call.arguments[0], sizeof(int)), Ordering::kAcquire);
    return;
  }
  if (result == -EAGAIN || result == -EINTR) return;
  const KernelEdges edges = edges_of(call);
  // A poll that has timed out is a sleep.
  if (edges.acquires && (edges.acquires != Channel::kReadiness || result > 0))
    acquire_event(thread, address_of_channel(*edges.acquires));
  if (const auto file =
          edges.acquires_file == kNoArgument ? std::nullopt : file_at(call.arguments[edges.acquires_file])) {
    acquire_event(thread, file->channel);
    if (file->is_nameless) acquire_event(thread, address_of_channel(Channel::kSignals));
  }
}

bool is_programs_syscall(const ThreadState& thread) {
  const CodeMap& code = thread.detector->code;
  return thread.detector->is_threaded &&
         (thread.transfer_depth > 0 || !code.is_c_library(thread.thread->regs.rip) ||
          !code.is_c_library(thread.thread->frame_top->return_address));
}

void check_kernel_access(ThreadState& thread, Range range, AccessKind kind) {
  constexpr Address kSyscallLength = 2;
  Detector& detector = *thread.detector;
  // The program may have named far more than it has.
  if (range.size() > kPageSize) range.end = detector.process.space.first_without(range, PROT_READ);
  check_access(thread, range, detector.sites.at(thread.thread->regs.rip - kSyscallLength, kind),
               thread.context());
}

}  // namespace mylna::helgrind
