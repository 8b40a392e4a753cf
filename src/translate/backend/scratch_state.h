#pragma once

#include "translate/backend/code_cache.h"
#include "translate/backend/context_places.h"

namespace mylna::translate {

using guest::Scratch;

// Moves guest state aside and back in the code being emitted, and marks each change for faults. What has been
// moved aside stays so until something needs it. Each function does nothing if its work is done already.
class ScratchState {
 public:
  x86::Emitter& code() { return code_; }
  const Scratch& scratch() const { return scratch_; }
  bool in_cold_area() const { return cache_.in_cold_area(); }

  // After a jump, for code that is reached in another state.
  void assume(const Scratch& scratch);
  // Emits what it takes to get there.
  void conform(const Scratch& wanted);

  void spill(x86::Gpr index);
  void restore(x86::Gpr index);
  // It stays spilled until release_held().
  void hold(x86::Gpr index);
  void release_held() { held_ = 0; }
  // Spills one of rax to rbx, rsi and rdi that is neither spilled nor among the bits of `avoid`.
  x86::Gpr spill_any(std::uint16_t avoid = 0);
  // Both spill rax.
  void save_flags();
  void restore_flags();
  // Fills ymm15 with ones.
  void spill_vector();
  void restore_vector();
  void restore_gprs(unsigned which = ~0U);
  void restore_all();
  // See guest/borrowing.h. Nothing that follows in the block may name those registers.
  void set_borrowed(bool borrowed) { borrowed ? borrow_registers() : give_registers_back(); }

  // Code in the other area of the cache, which starts in the present state. Returns its start.
  template <class Emit>
  x86::HostCode out_of_line(Emit&& emit) {
    const Scratch before = scratch_;
    cache_.switch_area();
    mark();
    const x86::HostCode start = code_.here();
    emit();
    scratch_ = before;
    cache_.switch_area();
    return start;
  }
  // If `condition` holds, runs the code that `emit()` makes, which does not come back.
  template <class Emit>
  void divert_if(x86::Condition condition, Emit&& emit) {
    if (condition != x86::Condition::kAlways && !in_cold_area())
      return void(code_.jump_if(condition, out_of_line(emit)));
    const Scratch before = scratch_;
    const x86::HostCode over =
        condition == x86::Condition::kAlways ? nullptr : code_.jump_if(x86::negated(condition), code_.here());
    emit();
    if (over != nullptr) x86::Emitter::set_target(over, code_.here());
    assume(before);
  }

 protected:
  ScratchState(CodeCache& cache, bool borrowed)
      : cache_(cache), code_(cache.code()), scratch_{.borrowed = borrowed} {}

  // Records the state for faults from here on.
  void mark() { cache_.mark({pc_, scratch_, pushed_bytes_}); }
  void borrow_registers();
  void give_registers_back();

  CodeCache& cache_;
  x86::Emitter& code_;
  Address pc_ = 0;
  Scratch scratch_;
  std::uint16_t held_ = 0;
  std::uint8_t pushed_bytes_ = 0;
};

}  // namespace mylna::translate
