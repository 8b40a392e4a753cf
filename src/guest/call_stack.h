#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/address.h"

namespace mylna::guest {

class Thread;

// Where the bounds of a stack are not known, two places that are further apart are taken to be on two stacks.
inline constexpr std::uint64_t kSameStackDistance = 4096;

// One call that has not returned. Translated code pushes and pops these.
struct Frame {
  static constexpr std::uint64_t kAnnotated = 1ULL << 63;  // tool_data is a StackId
  static constexpr std::uint64_t kToolFlag = 1ULL << 62;

  std::uint8_t* host_return;
  Address return_address;
  // Where the return address lies on the guest's stack. The next push clears both flags for free.
  std::uint64_t marked_sp;
  std::uint64_t tool_data;  // left as it was by a push, unless the tool emits code for it

  Address sp() const { return marked_sp & ~(kAnnotated | kToolFlag); }
  bool annotated() const { return (marked_sp & kAnnotated) != 0; }
};

// Is told of everything that happens to frames other than a call and its matching return.
// Spans have the outermost frame first.
class FrameObserver {
 public:
  virtual ~FrameObserver() = default;
  // The runtime is about to add a frame or to move some. It may be inside a signal handler.
  virtual void before_frames_change(Thread& /*thread*/) {}
  // They will never return: longjmp, an exception, a return from a signal, or a mispredicted return.
  virtual void on_frames_left(Thread& /*thread*/, std::span<Frame> /*frames*/) {}
  // The thread has switched to another stack, or back. Another thread may resume them.
  virtual void on_frames_parked(Thread& /*thread*/, std::span<Frame> /*frames*/) {}
  virtual void on_frames_resumed(Thread& /*thread*/, std::span<Frame> /*frames*/) {}
  // The stack pointer has jumped up over this part of one stack.
  virtual void on_stack_released(Thread& /*thread*/, Range /*range*/) {}
};

// The calls of the stack that a thread is on. It predicts returns and yields stack traces without
// unwinding. Control flow never depends on it: every return site checks the guest's own return address.
class CallStack {
 public:
  CallStack(Thread& thread, std::size_t bytes);
  ~CallStack();
  CallStack(const CallStack&) = delete;
  CallStack& operator=(const CallStack&) = delete;

  // `unknown_return` is the host code for a return that has no matching site.
  static void configure(std::uint8_t* unknown_return, FrameObserver& observer);

  // The outermost first. The frame before the first is a sentinel, annotated with tool data 0.
  std::span<Frame> frames() const;
  const Frame* outermost() const { return base_ + 1; }
  // For a call that the runtime makes: a signal handler, say.
  void push(Address return_address, Address sp);
  void push_interrupted(Address pc, Address sp);

  // The guest has loaded the stack pointer with a value that need not be on the same stack.
  void follow_stack_pointer(Address from, Address to);
  // It has returned, through the slot at `sp`, to another place than the top frame says.
  void follow_return(Address sp);
  // It has left the handler whose signal frame was pushed at `frame_sp`.
  void follow_signal_return(Address frame_sp, Address to);

  // Drops frames that later ones have overwritten. Async-signal-safe.
  void drop_stale();
  bool is_guard_address(Address address) const;
  // The code cache has been emptied, with the world stopped.
  void forget_host_code();
  static void forget_parked_host_code();

  // The stack that the thread was started on; empty if its bounds are not known.
  Range home() const { return home_; }
  void set_home(Range range);
  void set_alternate_stack(Range range) { alternate_ = range; }
  void update_stack_low(Address sp);

  // A vfork child borrows the thread.
  struct Snapshot {
    std::vector<Frame> frames;
    Range home;
    bool at_home;
  };
  Snapshot snapshot() const;
  void restore(const Snapshot& snapshot);

 private:
  void unwind_to(Frame* top);
  Frame* unwind_target(Address sp) const;
  void drop_frames_up_to(Address sp);
  bool resume_parked(Address from, Address to);
  void park(Address sp);
  void install(std::span<const Frame> frames);

  Thread& thread_;
  Frame* base_;
  std::size_t bytes_;
  Range home_;
  Range alternate_;
  bool at_home_ = true;
  Address parked_home_sp_ = 0;
};

}  // namespace mylna::guest
