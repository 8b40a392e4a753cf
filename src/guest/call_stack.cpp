#include "guest/call_stack.h"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "base/arena.h"
#include "guest/registered_stacks.h"
#include "guest/thread.h"

namespace mylna::guest {
namespace {

// After a longjmp or a throw, the stack pointer is that of a call, less the arguments that it pushed.
constexpr std::uint64_t kArgumentSlack = 512;
// A context switch resumes within a few saved registers of where it left.
constexpr std::uint64_t kSwitchSlack = 256;
constexpr Address kNoStackLow = ~Address{0};

std::uint8_t* unknown_return_code;
FrameObserver* frame_observer;

// The frames of a stack that no thread is on, by the stack pointer that it was left with.
struct ParkedStack {
  std::vector<Frame> frames;
  bool is_home;
};
using ParkedStacks = std::map<Address, ParkedStack>;
std::mutex parked_mutex;
ParkedStacks parked_stacks;

bool resumes_near(Address frame_sp, Address sp) { return sp - frame_sp <= kArgumentSlack; }

bool resumes(const ParkedStacks::value_type& parked, Address sp) {
  const auto& frames = parked.second.frames;
  return sp - (parked.first - kSwitchSlack) <= 2 * kSwitchSlack ||
         std::any_of(frames.begin(), frames.end(),
                     [sp](const Frame& frame) { return resumes_near(frame.sp(), sp); });
}

}  // namespace

CallStack::CallStack(Thread& thread, std::size_t bytes)
    : thread_(thread), base_(reinterpret_cast<Frame*>(reserve_memory(bytes + kPageSize))), bytes_(bytes) {
  mprotect(pointer_to(address_of(base_) + bytes), kPageSize, PROT_NONE);
  *base_ = {unknown_return_code, 0, ~std::uint64_t{0}, 0};
  thread.frame_top = base_;
  thread.stack_low = kNoStackLow;
}

CallStack::~CallStack() { munmap(base_, bytes_ + kPageSize); }

void CallStack::configure(std::uint8_t* unknown_return, FrameObserver& observer) {
  unknown_return_code = unknown_return;
  frame_observer = &observer;
}

std::span<Frame> CallStack::frames() const { return {base_ + 1, thread_.frame_top + 1}; }

void CallStack::push(Address return_address, Address sp) {
  frame_observer->before_frames_change(thread_);
  if (address_of(thread_.frame_top + 2) > address_of(base_) + bytes_) drop_stale();
  *++thread_.frame_top = {unknown_return_code, return_address, sp, 0};
}

// Stack traces show a return address less one.
void CallStack::push_interrupted(Address pc, Address sp) { push(pc + 1, sp); }

void CallStack::unwind_to(Frame* top) {
  if (top == thread_.frame_top) return;
  frame_observer->on_frames_left(thread_, {top + 1, thread_.frame_top + 1});
  thread_.frame_top = top;
}

void CallStack::drop_frames_up_to(Address sp) {
  Frame* top = thread_.frame_top;
  while (top->sp() <= sp) --top;
  unwind_to(top);
}

// The frame that is on top after a jump to `sp` in one of the active functions, or null.
Frame* CallStack::unwind_target(Address sp) const {
  for (Frame* frame = thread_.frame_top; frame != base_; --frame) {
    if (!resumes_near(frame->sp(), sp)) continue;
    while (resumes_near(frame->sp(), sp)) --frame;
    return frame;
  }
  return nullptr;
}

void CallStack::follow_stack_pointer(Address from, Address to) {
  const StackRelation declared = relate_stack_pointers(from, to);
  const bool switches = declared == StackRelation::kDifferent;
  const bool bounded =
      declared == StackRelation::kSame || (thread_.stack_low != kNoStackLow && home_.contains(to));
  if (!switches && to <= from && (bounded || from - to <= kSameStackDistance)) return;
  const Frame* top = thread_.frame_top;
  const bool in_top_frame = !switches && to > from && to < top->sp() &&
                            (top != base_ || bounded || to - from <= kSameStackDistance);
  if (in_top_frame && (bounded || to - from <= kSameStackDistance)) {
    frame_observer->on_stack_released(thread_, {from, to});
    return;
  }
  thread_.save_extended_state();
  if (Frame* target = unwind_target(to)) {
    // Only the part below the innermost frame on the target's stack is known to be of that stack.
    const bool left_alternate = alternate_.contains(from) && !alternate_.contains(to);
    if (to > from && !left_alternate && !switches) frame_observer->on_stack_released(thread_, {from, to});
    unwind_to(target);
  } else if (!resume_parked(from, to) && !in_top_frame) {
    park(from);
    at_home_ = false;
  }
  update_stack_low(to);
}

void CallStack::follow_return(Address sp) {
  if (thread_.frame_top->sp() != sp) {
    thread_.save_extended_state();
    if (Frame* target = unwind_target(sp)) {
      unwind_to(target);
    } else if (!(at_home_ && home_.contains(sp))) {
      const bool is_near = thread_.frame_top->sp() - sp <= kSameStackDistance;
      if (!is_near) resume_parked(thread_.frame_top == base_ ? 0 : thread_.frame_top->sp(), sp);
    }
    update_stack_low(sp);
  }
  if (thread_.frame_top->sp() == sp) unwind_to(thread_.frame_top - 1);
}

void CallStack::follow_signal_return(Address frame_sp, Address to) {
  for (Frame* frame = thread_.frame_top; frame != base_; --frame) {
    if (frame->sp() != frame_sp) continue;
    unwind_to(frame - 1);
    break;
  }
  update_stack_low(to);
}

bool CallStack::resume_parked(Address from, Address to) {
  std::optional<ParkedStack> found;
  Address left_at = 0;
  {
    const std::lock_guard lock(parked_mutex);
    auto candidate = parked_stacks.upper_bound(to + kSwitchSlack);
    if (candidate == parked_stacks.begin()) return false;
    // A coroutine's stack may be an array on the home stack, and so lie between it and its frames.
    if (!resumes(*--candidate, to)) candidate = parked_stacks.find(parked_home_sp_);
    if (candidate == parked_stacks.end() || !resumes(*candidate, to)) return false;
    left_at = candidate->first;
    found = std::move(candidate->second);
    parked_stacks.erase(candidate);
  }
  park(from);
  install(found->frames);
  at_home_ = found->is_home && home_.contains(to);
  frame_observer->on_frames_resumed(thread_, frames());
  if (at_home_ && to > left_at) frame_observer->on_stack_released(thread_, {left_at, to});
  // A frame at `to` itself is about to be returned from.
  drop_frames_up_to(to - 1);
  return true;
}

void CallStack::park(Address sp) {
  const std::span<Frame> active = frames();
  if (active.empty() && !at_home_) return;
  frame_observer->on_frames_parked(thread_, active);
  if (at_home_) parked_home_sp_ = sp;
  const std::lock_guard lock(parked_mutex);
  if (!at_home_ && active.front().sp() - sp <= 64 * kMiB) {
    // What was parked here before belongs to a coroutine that has ended.
    auto stale = parked_stacks.lower_bound(sp);
    while (stale != parked_stacks.end() && stale->first <= active.front().sp()) {
      stale = stale->second.is_home ? std::next(stale) : parked_stacks.erase(stale);
    }
  }
  parked_stacks[sp] = {{active.begin(), active.end()}, at_home_};
  thread_.frame_top = base_;
}

void CallStack::install(std::span<const Frame> frames) {
  frames = frames.last(std::min(frames.size(), bytes_ / sizeof(Frame) / 2));
  thread_.frame_top = std::copy(frames.begin(), frames.end(), base_ + 1) - 1;
}

void CallStack::drop_stale() {
  frame_observer->before_frames_change(thread_);
  Frame* kept = base_;
  for (const Frame& frame : frames()) {
    const Frame next = frame;
    while (kept != base_ && next.sp() - kept->sp() <= kSameStackDistance) --kept;
    const bool moved = ++kept != &frame;
    *kept = next;
    if (moved) kept->marked_sp = next.sp();
  }
  // Still too full: the stack traces lose their outer part.
  if (address_of(kept) - address_of(base_) > bytes_ - kPageSize) kept = base_;
  thread_.frame_top = kept;
}

bool CallStack::is_guard_address(Address address) const {
  return Range::sized(address_of(base_) + bytes_, kPageSize).contains(address);
}

void CallStack::forget_host_code() {
  for (Frame& frame : frames()) frame.host_return = unknown_return_code;
}

void CallStack::forget_parked_host_code() {
  for (auto& [sp, stack] : parked_stacks) {
    for (Frame& frame : stack.frames) frame.host_return = unknown_return_code;
  }
}

void CallStack::set_home(Range range) {
  home_ = range;
  at_home_ = true;
  update_stack_low(thread_.sp());
}

void CallStack::update_stack_low(Address sp) {
  const bool known =
      at_home_ && sp - home_.start <= home_.size() && !home_.empty() && !alternate_.contains(sp);
  thread_.stack_low = known ? home_.start : kNoStackLow;
}

CallStack::Snapshot CallStack::snapshot() const {
  return {{frames().begin(), frames().end()}, home_, at_home_};
}

void CallStack::restore(const Snapshot& snapshot) {
  install(snapshot.frames);
  forget_host_code();
  home_ = snapshot.home;
  at_home_ = snapshot.at_home;
  update_stack_low(thread_.sp());
}

}  // namespace mylna::guest
