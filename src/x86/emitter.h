#pragma once

#include <asmjit/x86.h>

#include <cstring>
#include <optional>
#include <span>

#include "x86/instruction.h"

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

constexpr bool fits_int32(std::int64_t value) { return value == static_cast<std::int32_t>(value); }
// Such an address fits an immediate.
constexpr bool is_low(Address address) { return address <= INT32_MAX; }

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
  void copy_head(const Instruction& instruction, std::uint8_t rm);
  void copy_immediate(const Instruction& instruction);

  asmjit::CodeHolder holder_;
};

}  // namespace mylna::x86
