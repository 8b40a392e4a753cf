#include "toolkit/wrapping/function_wrappers.h"

#include <algorithm>
#include <cstdlib>

#include "guest/memory.h"
#include "toolkit/threads/thread_local_slot.h"

namespace mylna::toolkit {
namespace {

constexpr Address kNoPendingCall = ~Address{0};

struct PendingCalls {
  Address innermost_sp = kNoPendingCall;  // translated code reads it
  WrappedCall* calls = nullptr;
  std::size_t count = 0, capacity = 0;

  WrappedCall& make_room(guest::Thread& thread) {
    if (count == capacity) [[unlikely]] {
      thread.save_extended_state();
      capacity = 2 * capacity + 8;
      calls = static_cast<WrappedCall*>(std::realloc(calls, capacity * sizeof *calls));
      require(calls != nullptr, "no memory is left for wrapped calls");
    }
    return calls[count];
  }
  void push() { innermost_sp = calls[count++].sp; }
  // The result lasts until the next push.
  const WrappedCall& pop() {
    innermost_sp = --count == 0 ? kNoPendingCall : calls[count - 1].sp;
    return calls[count];
  }
};
constinit thread_local PendingCalls pending_calls;

bool has_frame_at(std::span<const guest::Frame> frames, Address sp) {
  for (std::size_t index = frames.size(); index-- > 0;) {
    if (frames[index].sp() == sp) return true;
  }
  return false;
}

void abandon_innermost(guest::Thread& thread) {
  thread.save_extended_state();
  const WrappedCall& call = pending_calls.pop();
  if (call.wrapper->on_abandoned != nullptr) call.wrapper->on_abandoned(thread, call);
}

void enter_wrapped(tool::LeafCall leaf, const Wrapper& wrapper) {
  PendingCalls& pending = pending_calls;
  guest::Thread& thread = leaf.thread;
  // A loop may lead back to a function's first instruction.
  if (pending.innermost_sp == thread.sp() && pending.calls[pending.count - 1].function == leaf.pc) return;
  WrappedCall& call = pending.make_room(thread);
  call.wrapper = &wrapper;
  call.function = leaf.pc;
  call.sp = thread.sp();
  const guest::Frame& top = *thread.frame_top;
  call.return_address = top.sp() == call.sp ? top.return_address : guest::read<Address>(call.sp).value_or(0);
  call.arguments = {thread.argument(0), thread.argument(1), thread.argument(2),
                    thread.argument(3), thread.argument(4), thread.argument(5)};
  call.note = 0;
  if (wrapper.on_entry != nullptr && !wrapper.on_entry(leaf, call)) return;
  // The hook may have abandoned other calls.
  if (WrappedCall& place = pending.calls[pending.count]; &place != &call) place = call;
  pending.push();
}

// Tail calls make several end at once.
void leave_wrapped(tool::LeafCall leaf) {
  PendingCalls& pending = pending_calls;
  const Address sp = leaf.thread.sp();
  while (pending.innermost_sp < sp) {
    // A signal handler's stack may lie above.
    if (has_frame_at(leaf.thread.calls.frames(), pending.innermost_sp)) return;
    abandon_innermost(leaf.thread);
  }
  while (pending.innermost_sp == sp) {
    const WrappedCall& call = pending.pop();
    if (call.wrapper->on_return != nullptr) call.wrapper->on_return(leaf, call);
  }
}

}  // namespace

bool FunctionWrappers::wrap(Address function, const Wrapper& wrapper) {
  {
    const std::lock_guard lock(mutex_);
    if (!wrappers_.emplace(function, &wrapper).second) return false;
  }
  process_.translations->reinstrument(Range::sized(function, 1));
  return true;
}

std::span<const WrappedCall> FunctionWrappers::pending() {
  return {pending_calls.calls, pending_calls.count};
}

void FunctionWrappers::abandon_all(guest::Thread& thread) {
  while (pending_calls.count != 0) abandon_innermost(thread);
}

void FunctionWrappers::instrument(ir::Region& region) {
  const std::lock_guard lock(mutex_);
  for (const ir::Block block : region.blocks()) {
    auto next = wrappers_.lower_bound(block.front().pc);
    for (const x86::Instruction& instruction : block) {
      while (next != wrappers_.end() && next->first < instruction.pc) ++next;
      if (next != wrappers_.end() && next->first == instruction.pc)
        region.before(instruction).call<enter_wrapped>(next->second);
    }
    if (block.back().flow != x86::Flow::kReturn) continue;
    ir::Sequence code = region.before(block.back());
    code.rarely_if(ir::guest_register(x86::kRsp), x86::Condition::kAboveOrEqual,
                   thread_local_slot(pending_calls.innermost_sp), [&] { code.call<leave_wrapped>(); });
  }
}

void FunctionWrappers::on_module_unloaded(const guest::Module& module) {
  const std::lock_guard lock(mutex_);
  wrappers_.erase(wrappers_.lower_bound(module.range.start), wrappers_.lower_bound(module.range.end));
}

void FunctionWrappers::on_frames_left(guest::Thread& thread, std::span<const guest::Frame> frames) {
  while (pending_calls.count != 0 && has_frame_at(frames, pending_calls.innermost_sp))
    abandon_innermost(thread);
}

// A coroutine's first function has no frame of its own, so the calls go with the stack as a whole.
void FunctionWrappers::on_frames_parked(guest::Thread& thread, std::span<const guest::Frame> frames) {
  if (frames.empty()) return;
  thread.save_extended_state();
  const std::lock_guard lock(mutex_);
  parked_.erase(frames.front().sp());  // of a coroutine that has ended
  if (pending_calls.count != 0) parked_[frames.front().sp()].assign(pending().begin(), pending().end());
  while (pending_calls.count != 0) pending_calls.pop();
}

void FunctionWrappers::on_frames_resumed(guest::Thread& thread, std::span<const guest::Frame> frames) {
  if (frames.empty()) return;
  thread.save_extended_state();
  const std::lock_guard lock(mutex_);
  const auto parked = parked_.extract(frames.front().sp());
  if (!parked) return;
  for (const WrappedCall& call : parked.mapped()) {
    pending_calls.make_room(thread) = call;
    pending_calls.push();
  }
}

void FunctionWrappers::on_thread_returned(guest::Thread& thread) {
  while (pending_calls.count != 0 && !has_frame_at(thread.calls.frames(), pending_calls.innermost_sp))
    abandon_innermost(thread);
}

void FunctionWrappers::on_thread_exit(guest::Thread& thread) {
  abandon_all(thread);
  std::free(pending_calls.calls);
  pending_calls = {};
}

}  // namespace mylna::toolkit
