#include "os/tasks/clone.h"

#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csetjmp>
#include <memory>

#include "base/error.h"
#include "base/private_fd.h"
#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "guest/vector_state.h"
#include "os/confinement/seccomp.h"
#include "os/debugger.h"
#include "os/memory/memory_advice.h"
#include "os/signals/held_signals.h"
#include "os/signals/signals.h"
#include "os/tasks/clone_request.h"
#include "os/tasks/heartbeat.h"
#include "os/tasks/task.h"
#include "os/tasks/termination.h"

extern "C" long mylna_clone_on_stack(const mylna::syscalls::Call* call, void (*enter)(void*), void* data);

namespace mylna::os {
namespace {

constexpr std::size_t kHostStackBytes = 512 * kKiB;
constexpr int kSetIdSignal = 33;

void write_tid(Address address, int tid) {
  if (guest::write(address, tid)) tool().on_memory_written(Range::sized(address, sizeof tid));
}

// In a child that has a copy of its parent's.
void forget_pending_signals() {
  ThreadSignals& signals = thread_signals();
  signals.pending_count = 0;
  signals.sent_faults = {};
  signals.respite = {};
}

void publish(std::atomic<int>& word, int value) {
  word = value;
  wake_all(word);
}

void become_child(Thread& thread, const CloneRequest& request) {
  thread.tid = gettid();
  task.clear_tid = request.has(CLONE_CHILD_CLEARTID) ? request.child_tid : 0;
  if (request.has(CLONE_CHILD_SETTID)) write_tid(request.child_tid, thread.tid);
  if (request.has(CLONE_SETTLS)) thread.regs.fs_base = request.tls;
  ThreadSignals& signals = thread_signals();
  for (int signal = 1; request.has(CLONE_CLEAR_SIGHAND) && signal <= kSignalCount; ++signal) {
    SignalAction& action = (*signals.actions)[signal];
    if (action.handler > SignalAction::kIgnore) install_host_action(signal, action = {});
  }
  if (request.sp == 0) return;
  const Range stack = stack_bounds(request, thread.sp());
  thread.gpr(x86::kRsp) = request.sp;
  thread.calls.restore({.home = stack, .at_home = true});
  tool().on_stack_created(stack);
}

[[noreturn]] void run_child(Thread& thread) {
  finish_syscall(thread, 0);
  adopt_signal_mask(thread, thread_signals().mask);
  set_host_mask_unless_pending(thread, thread_signals().mask);
  kernel().run_thread();
  __builtin_unreachable();
}

struct Loan {
  const CloneRequest& request;
  std::atomic<int>* started;  // for the child's id, if its parent is not the lender
  SignalActions actions;
  int id_for_parent = 0;  // if the child knows itself by another
};

void enter_lent_thread(void* data) {
  static std::atomic<int> last_process;
  Loan& loan = *static_cast<Loan*>(data);
  const CloneRequest& request = loan.request;
  Thread& child = *Thread::current();
  if (!request.has(CLONE_THREAD)) has_lent_memory = true;
  const int own_process = request.has(CLONE_THREAD) ? task.process : ++last_process;
  const bool is_vfork = loan.started == nullptr;
  task = {
      .process = own_process, .home_process = is_vfork ? task.home_process : own_process, .is_lent = true};
  if (!request.has(CLONE_SIGHAND)) thread_signals().actions = &loan.actions;
  forget_pending_signals();
  set_host_mask(~SignalSet{0});
  become_child(child, request);
  if (loan.id_for_parent != 0 && request.has(CLONE_PARENT_SETTID))
    write_tid(request.parent_tid, loan.id_for_parent);
  if (loan.started != nullptr)
    publish(*std::exchange(loan.started, nullptr), loan.id_for_parent != 0 ? loan.id_for_parent : child.tid);
  run_child(child);
}

using HostStack = std::array<std::uint8_t, kHostStackBytes>;

// Returns when the child has exited or executed another program.
long clone_and_wait(Loan& loan, HostStack& stack) {
  const CloneRequest& request = loan.request;
  clone_args arguments = request;
  arguments.flags = (request.flags & ~(CLONE_SETTLS | CLONE_CLEAR_SIGHAND)) | CLONE_VFORK;
  arguments.stack = address_of(stack.data());
  arguments.stack_size = stack.size();
  const bool is_renumbered = loan.started != nullptr && request.has(CLONE_NEWPID);
  if (is_renumbered) {
    arguments.flags |= CLONE_PARENT_SETTID;
    arguments.parent_tid = address_of(&loan.id_for_parent);
  }
  // clone has one argument for the id and the descriptor.
  const Call call =
      request.is_clone3 || (is_renumbered && request.has(CLONE_PIDFD))
          ? Call{SYS_clone3, {address_of(&arguments), sizeof arguments}}
          : Call{SYS_clone,
                 {arguments.flags | arguments.exit_signal, arguments.stack + arguments.stack_size,
                  arguments.parent_tid, arguments.child_tid}};
  // Our C library's locks know the child by this thread's id, which the kernel would clear if this thread's
  // process ended first.
  Address own_id = 0;
  if (raw_syscall(SYS_prctl, PR_GET_TID_ADDRESS, &own_id) == 0) raw_syscall(SYS_set_tid_address, nullptr);
  const long result = mylna_clone_on_stack(&call, enter_lent_thread, &loan);
  if (own_id != 0) raw_syscall(SYS_set_tid_address, own_id);
  return result;
}

// A child that shares memory, and that no thread of our C library can stand for, is made by the kernel with
// the guest's own flags. It borrows the Thread of the host thread that it suspends.
long lend_thread(Thread& thread, const CloneRequest& request, std::atomic<int>* started) {
  Loan loan{request, started, *thread_signals().actions};
  tool().on_thread_lent(thread);
  guest::Context context = thread;
  const auto calls = thread.calls.snapshot();
  started != nullptr ? stop_taking_signals() : block_every_signal();
  const ThreadSignals signals = thread_signals();
  const bool signal_pending = thread.signal_pending;
  const Task own_task = task;
  const SeccompChain* const own_filters = seccomp_chain;
  const int own_tid = thread.tid;
  const std::unique_ptr<HostStack> stack(new HostStack);
  const long result = clone_and_wait(loan, *stack);
  if (loan.started != nullptr) publish(*started, static_cast<int>(result));

  end_loan(thread, own_task);
  context.ticks = thread.ticks;  // the tool has counted the child's work as this thread's
  static_cast<guest::Context&>(thread) = context;
  thread.calls.restore(calls);
  thread.tid = own_tid;
  thread.signal_pending = signal_pending;
  thread_signals() = signals;
  seccomp_chain = own_filters;
  set_host_mask(~SignalSet{0});
  tool().on_thread_returned(thread);
  return result;
}

struct ThreadStart {
  CloneRequest request;
  Thread& parent;
  const ThreadSignals& parent_signals;
  int process;
  const SeccompChain* parent_filters = seccomp_chain;
  std::atomic<int> result = 0;  // the id, or minus errno; the parent's stack frame ends soon after it is set
};

void* thread_main(void* data) {
  auto& start = *static_cast<ThreadStart*>(data);
  const CloneRequest request = start.request;
  try {
    Thread::create(call_stack_bytes(request.stack_size));
  } catch (const Error&) {
    publish(start.result, -EAGAIN);
    return nullptr;
  }
  Thread& thread = *Thread::current();
  std::array<std::uint8_t, kHostSignalStackBytes> signal_stack;
  use_host_signal_stack(signal_stack);
  thread_signals().actions = start.parent_signals.actions;
  thread_signals().mask = start.parent_signals.mask;
  seccomp_chain = start.parent_filters;
  task.process = task.home_process = start.process;
  set_host_mask(~SignalSet{0});
  thread.regs = start.parent.regs;
  guest::load_extended_image(thread, guest::extended_image(start.parent));
  process().world.add(thread);
  tool().on_thread_start(thread, &start.parent);

  std::jmp_buf exit;
  if (!request.is_plain_thread()) {
    lend_thread(thread, request, &start.result);
    tool().on_thread_exit(thread);
    if (process().world.remove(thread)) exit_at_once(thread, 0);
    stop_taking_signals();
  } else if (setjmp(exit) == 0) {
    task.exit = &exit;
    start_heartbeat();
    unshare(static_cast<int>(~request.flags & (CLONE_FILES | CLONE_FS | CLONE_SYSVSEM)));
    become_child(thread, request);
    if (request.has(CLONE_PARENT_SETTID)) write_tid(request.parent_tid, thread.tid);
    publish(start.result, thread.tid);
    run_child(thread);
  }
  Thread::destroy();
  return nullptr;
}

long start_thread(Thread& thread, const CloneRequest& request) {
  ThreadStart start{request, thread, thread_signals(), task.process};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kHostStackBytes);
  pthread_attr_setguardsize(&attributes, 0);  // it would take two more of the process's mappings
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t id = 0;
  // The thread inherits this, and so gets no signal before it has a place for it.
  block_every_signal();
  const int failure = pthread_create(&id, &attributes, thread_main, &start);
  set_host_mask(~SignalSet{0});
  pthread_attr_destroy(&attributes);
  // With its first thread, our libc takes this signal for itself.
  install_host_action(kSetIdSignal, (*thread_signals().actions)[kSetIdSignal]);
  if (failure != 0) return -failure;
  wait_while_equal(start.result, 0);
  return start.result;
}

long fork_host(const CloneRequest& request) {
  constexpr std::uint64_t kEmulated =
      CLONE_SETTLS | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_CLEAR_SIGHAND;
  clone_args arguments = request;
  arguments.flags &= ~kEmulated;
  arguments.stack = arguments.stack_size = arguments.tls = 0;
  if (arguments.flags == 0 && arguments.exit_signal == SIGCHLD && arguments.set_tid_size == 0) {
    const pid_t child = fork();
    return child < 0 ? -errno : child;
  }
  if (request.is_clone3) return raw_syscall(SYS_clone3, &arguments, sizeof arguments);
  return raw_syscall(SYS_clone, arguments.flags | arguments.exit_signal, 0, arguments.parent_tid);
}

long fork_process(Thread& thread, const CloneRequest& request) {
  const guest::StoppedWorld stopped(process().world, thread);
  process().world.await_departed();
  process().reporter.before_fork();
  if (request.has(CLONE_FILES)) PrivateFd::share_all();
  syscalls::lock_for_fork();
  const long result = fork_host(request);
  syscalls::unlock_after_fork();
  process().reporter.after_fork(result == 0);
  if (result != 0) return result;
  process().world.keep_only(thread);
  task = {};
  forget_pending_signals();
  forget_process_signals();
  follow_fork_advice();
  become_child(thread, request);
  if (debugger != nullptr) debugger->on_fork_child();
  tool().on_fork_child(thread);
  restart_heartbeat_in_child();
  return 0;
}

}  // namespace

std::size_t call_stack_bytes(std::uint64_t stack_size) {
  return page_up(std::max(stack_size, 16 * kMiB) / sizeof(Address) * sizeof(guest::Frame));
}

long clone_task(Thread& thread, const Call& call) {
  CloneRequest request{};
  if (const long failure = parse_clone(call, request); failure != 0) return failure;
  if (!set_host_mask_unless_pending(thread, ~SignalSet{0})) return kRestart;
  long result = 0;
  if (!request.has(CLONE_VM)) {
    result = fork_process(thread, request);
  } else if (request.has(CLONE_VFORK)) {
    result = lend_thread(thread, request, nullptr);
  } else {
    result = start_thread(thread, request);
  }
  set_host_mask_unless_pending(thread, thread_signals().mask);
  return result;
}

}  // namespace mylna::os
