#pragma once

#include <asmjit/x86.h>

#include <cstring>
#include <optional>
#include <span>

#include "x86/place.h"

namespace mylna::x86 {

namespace reg = asmjit::x86::regs;
using asmjit::x86::Gp;
using asmjit::x86::Mem;
using HostCode = std::uint8_t*;

Gp gpr(int index, int size = 8);
asmjit::x86::Vec vector(int index, int size);
Mem at(Gpr base, std::int32_t offset = 0, int size = 8);
// Memory at a constant offset from fs or gs.
Mem segment_slot(asmjit::x86::SReg segment, std::int32_t offset, int size = 8);
Mem resized(Mem memory, int size, int offset = 0);
Mem to_memory(const Place& place, int size);

// asmjit's assembler, writing straight to the place where the code will run. Its labels need
// bookkeeping that outlives a block, so branches are made here instead.
class Emitter : public asmjit::x86::Assembler {
 public:
  Emitter();
  ~Emitter() noexcept override;

  void write_to(std::span<std::uint8_t> room);
  HostCode here() const { return _bufferPtr; }
  void move_to(HostCode position) { _bufferPtr = position; }

  void bytes(std::span<const std::uint8_t> code) {
    std::memcpy(_bufferPtr, code.data(), code.size());
    _bufferPtr += code.size();
  }
  template <class T>
  void raw(T value) {
    std::memcpy(_bufferPtr, &value, sizeof value);
    _bufferPtr += sizeof value;
  }
  void nops(int count);
  // A short loop should lie in as few fetch lines as it can.
  void align_loop() { nops(static_cast<int>(-address_of(here()) % 32)); }

  // Nearly all that a tool adds is one of these, and asmjit takes four times as long over them. The size is
  // that of the operand in memory, or else of the first. A move to a register fills it up with zeros.
  void put_move(const Place& to, const Place& from);
  void put_move(const Place& to, std::int64_t constant);
  void put_address(const Place& to, const Place& memory);
  void put(Arithmetic operation, const Place& first, const Place& second);
  void put(Arithmetic operation, const Place& first, std::int32_t constant);
  void put_test(const Place& first, Gpr second);
  void put_test(const Place& first, std::int32_t constant);

  // Each returns its 32-bit displacement field, for set_target.
  HostCode jump(HostCode target) { return jump_if(Condition::kAlways, target); }
  HostCode jump_if(Condition condition, HostCode target);
  HostCode jump_if_rcx_zero(HostCode target);
  static void set_target(HostCode field, HostCode target);

  // Pads with harmless prefixes so that the next branch can be rewritten while it runs.
  void align_for_patching(Condition condition);

  // Forward branches over at most 127 bytes.
  struct Skip {
    HostCode end;
  };
  Skip skip_if(Condition condition);
  Skip skip_if_rcx_zero();
  void land(Skip skip);

  // The guest's instruction with its memory operand replaced and any fs or gs prefix dropped.
  void copy_with_address(const Instruction& instruction, std::int32_t absolute);
  // `base` and `index` are below r8, and not rsp.
  void copy_with_address(const Instruction& instruction, Gpr base, std::int32_t offset = 0,
                         std::optional<Gpr> index = std::nullopt);

  void copy_without_segment(const Instruction& instruction);

  // All bits of the register, whatever the host's vector width.
  void store_whole_vector(const Mem& to, int index);
  void load_whole_vector(int index, const Mem& from);

 private:
  void encode(int opcode, int size, int field, const Place& place, bool field_is_register = true);
  void put_constant(std::int32_t constant, int size);
  void copy_head(const Instruction& instruction, std::uint8_t rm);
  void copy_immediate(const Instruction& instruction);

  asmjit::CodeHolder holder_;
};

}  // namespace mylna::x86
