#pragma once

#include "toolkit/heap/allocator_hooks.h"
#include "toolkit/strings/observed_strings.h"
#include "tools/helgrind/detector.h"

namespace mylna::helgrind {

// The accesses of the functions that mylna answers itself: the allocator's, and those on strings.
class ReplacedCalls final : public toolkit::AllocatorHooks, public toolkit::StringObserver {
 public:
  explicit ReplacedCalls(Detector& detector) : detector_(detector), strings_(detector.process, *this) {}

  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image);

  static constexpr bool kResizesInPlace = true;
  static constexpr bool kKeepsFreeStacks = true;
  static toolkit::AllocatorThread& allocator_state(guest::Thread& /*thread*/) {
    return this_thread.allocator;
  }
  toolkit::StackId capture_stack(const Call& call) const {
    return detector_.is_threaded ? this_thread.context() : detector_.contexts.capture(call.thread);
  }
  void on_allocated(const Call& call, const toolkit::HeapBlock& block, std::uint64_t alignment);
  void on_resized(const Call& call, const toolkit::HeapBlock& old, const toolkit::HeapBlock& block);
  void check_pairing(const Call& call, const toolkit::HeapBlock& block);

  void on_string_call(guest::Thread& thread, const toolkit::StringEffects& effects) override;

 private:
  bool is_checked(const guest::Thread& thread) const {
    return detector_.is_threaded && !detector_.code.is_c_library(thread.frame_top->return_address);
  }
  const Site& site_at(Address pc, AccessKind kind);

  Detector& detector_;
  toolkit::ObservedStrings strings_;
  std::array<std::atomic<const Site*>, 1024> recent_sites_{};
};

}  // namespace mylna::helgrind
