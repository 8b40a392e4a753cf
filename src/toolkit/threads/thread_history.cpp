#include "toolkit/threads/thread_history.h"

#include <linux/sched.h>
#include <sys/syscall.h>

#include "guest/memory.h"
#include "toolkit/heap/allocator_functions.h"

namespace mylna::toolkit {
namespace {

constinit thread_local ThreadId running_thread_id = 0;

// All zeros for another call.
clone_args clone_arguments_of(const tool::Syscall& call) {
  clone_args result{};
  if (call.number == SYS_clone3 && !guest::copy_in(&result, call.arguments[0], CLONE_ARGS_SIZE_VER0))
    return {};
  if (call.number == SYS_clone) {
    result.flags = call.arguments[0];
    result.child_tid = call.arguments[3];
    result.tls = call.arguments[4];
  }
  return result;
}

}  // namespace

ThreadHistory::ThreadHistory(CallContexts& contexts, FunctionWrappers& wrappers, JoinObserver& observer)
    : contexts_(contexts),
      wrappers_(wrappers),
      observer_(observer),
      join_{enter_join<true>, leave_join, abandon_join, this},
      timed_join_{enter_join<false>, leave_join, abandon_join, this} {}

bool ThreadHistory::creates_thread(const tool::Syscall& call) {
  return (clone_arguments_of(call).flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM;
}

ThreadId ThreadHistory::current() { return running_thread_id; }

ThreadId ThreadHistory::last() const {
  const std::lock_guard lock(mutex_);
  return static_cast<ThreadId>(records_.size());
}

ThreadRecord ThreadHistory::record(ThreadId id) const {
  const std::lock_guard lock(mutex_);
  return records_.at(id - 1);
}

void ThreadHistory::rename(ThreadId id, std::string name) {
  const std::lock_guard lock(mutex_);
  records_.at(id - 1).name = std::move(name);
}

void ThreadHistory::on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) {
  if (!module.soname.starts_with("libpthread.so") && !is_c_library(module, image)) return;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.kind != debuginfo::SymbolKind::kFunction) return;
    const std::string_view name = symbol.unversioned_name();
    if (name == "pthread_join" || name == "__pthread_join" || name == "thrd_join")
      wrappers_.wrap(symbol.value + module.bias, join_);
    if (name == "pthread_tryjoin_np" || name == "pthread_timedjoin_np" || name == "pthread_clockjoin_np")
      wrappers_.wrap(symbol.value + module.bias, timed_join_);
  });
}

void ThreadHistory::on_syscall(guest::Thread& thread, const tool::Syscall& call) {
  if (!creates_thread(call)) return;
  const clone_args arguments = clone_arguments_of(call);
  const StackId stack = contexts_.with_top(contexts_.capture(thread), thread.regs.rip - 1);
  const std::lock_guard lock(mutex_);
  births_[&thread] = {{.parent = current(),
                       .created_at = stack,
                       .exit_word = (arguments.flags & CLONE_CHILD_CLEARTID) != 0 ? arguments.child_tid : 0},
                      (arguments.flags & CLONE_SETTLS) != 0 ? arguments.tls : 0};
  if (current() == 1) by_handle_[thread.regs.fs_base] = 1;
}

ThreadId ThreadHistory::on_thread_start(const guest::Thread* parent) {
  const std::lock_guard lock(mutex_);
  Birth birth;
  if (auto node = births_.extract(parent)) birth = std::move(node.mapped());
  running_thread_id = birth.record.id = static_cast<ThreadId>(records_.size() + 1);
  if (birth.handle != 0) by_handle_[birth.handle] = running_thread_id;
  records_.push_back(std::move(birth.record));
  return running_thread_id;
}

ThreadHistory& ThreadHistory::owner_of(const WrappedCall& call) {
  return *static_cast<ThreadHistory*>(const_cast<void*>(call.wrapper->data));
}

// The handle is looked up now: by the return, a new thread may have it.
template <bool kWaitsForEver>
bool ThreadHistory::enter_join(tool::LeafCall leaf, WrappedCall& call) {
  leaf.with_libraries();
  ThreadHistory& self = owner_of(call);
  const auto outer = FunctionWrappers::pending();
  const bool is_nested = !outer.empty() && outer.back().wrapper->data == &self;
  {
    const std::lock_guard lock(self.mutex_);
    const auto found = self.by_handle_.find(call.arguments[0]);
    if (is_nested || found == self.by_handle_.end()) return false;
    call.note = found->second;
  }
  if (kWaitsForEver) self.observer_.on_join_started(leaf.thread, static_cast<ThreadId>(call.note));
  return true;
}

void ThreadHistory::leave_join(tool::LeafCall leaf, const WrappedCall& call) {
  leaf.with_libraries();
  const bool succeeded = static_cast<int>(leaf.thread.gpr(x86::kRax)) == 0;
  owner_of(call).observer_.on_join_ended(leaf.thread, succeeded ? static_cast<ThreadId>(call.note) : 0);
}

void ThreadHistory::abandon_join(guest::Thread& thread, const WrappedCall& call) {
  owner_of(call).observer_.on_join_ended(thread, 0);
}

}  // namespace mylna::toolkit
