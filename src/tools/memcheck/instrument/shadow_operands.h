#pragma once

#include "ir/region.h"
#include "tools/memcheck/shadow/register_shadow.h"

namespace mylna::memcheck {

// Whether inline code can reach its shadow: an immediate, a general register, xmm0 to xmm14, or flat memory.
bool is_plain(const x86::Operand& operand);

// The steps that inline rules share. Each goes to `give_up` for what needs a closer look.
class ShadowOperands {
 public:
  ShadowOperands(ir::Sequence& code, const x86::Instruction& instruction, ir::Label give_up);

  // Where the operand's undefined bits are. Memory is tested for being dead stack.
  ir::Value place_of(const x86::Operand& operand, bool is_store);
  static ir::Value origin_of(const x86::Operand& operand);

  // These work on bits().
  ir::Value bits() const { return bits_; }
  void load(const x86::Operand& source, ir::Value place);
  void give_up_if_reserved();
  // See shared_words.h.
  void give_up_if_shared(int size);
  // Sets the register's bit in RegisterShadow::dirty. `if_dirty()` appends what more is done then.
  template <class IfDirty>
  void note_written(const x86::Operand& reg, IfDirty&& if_dirty) {
    const ir::Label clean = code_.label(), done = code_.label();
    code_.jump_if(bits_, x86::Condition::kEqual, 0, clean);
    set_dirty(reg, true);
    if_dirty();
    code_.jump(done);
    code_.bind(clean);
    set_dirty(reg, false);
    code_.bind(done);
  }

 private:
  void set_dirty(const x86::Operand& reg, bool dirty);

  ir::Sequence& code_;
  const x86::Instruction& instruction_;
  const ir::Label give_up_;
  const ir::Value bits_ = code_.temporary(), other_ = code_.temporary();
};

}  // namespace mylna::memcheck
