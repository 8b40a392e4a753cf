#pragma once

#include "x86/instruction.h"

// The one model of what an instruction does to memory. guest/accessed_memory.h finds the bytes at run time.
namespace mylna::x86 {

struct Access {
  enum class Shape : std::uint8_t {
    kWhole,      // every byte of the operand
    kStackSlot,  // the same, for the slot that a push, pop, call, return or leave implies
    kMasked,     // those of its elements that a mask selects
    kRepeated,   // the operand, and as many more in a row as rcx and the comparisons say
    kGathered,   // an element at each index that a vector holds; a scatter too
    kShifted,    // a register that the operand does not name adds to the address: xlat and bit strings
    kFrame,      // what enter pushes
    kImage,      // the processor's state; `size` is the least that it covers
  };

  Operand operand;
  Shape shape;
  bool address32;
  bool is_atomic;

  int size() const { return operand.size; }
  bool reads() const { return operand.read; }
  bool writes() const { return operand.written; }
  // Whether the operand alone tells which bytes are touched.
  bool is_whole() const { return shape <= Shape::kStackSlot; }
};

// An instruction's accesses, reads first. Their addresses count from the registers before it runs.
class Accesses {
 public:
  explicit Accesses(const Instruction& instruction);

  const Access* begin() const { return access_.data(); }
  const Access* end() const { return access_.data() + count_; }
  bool empty() const { return count_ == 0; }

 private:
  void add_stack_slot(Gpr base, int offset, int size, Access::Shape shape = Access::Shape::kStackSlot);

  std::array<Access, 3> access_;
  std::size_t count_ = 0;
};

// For one of the instruction's memory operands.
Access::Shape shape_of(const Instruction& instruction, const Operand& memory);
Access access_of(const Instruction& instruction, const Operand& memory);

// The size of the elements that the signs in the second operand select; 0 if it is no such move.
int masked_move_element(const Instruction& instruction);
// One bit for each byte of a kMasked access. `selected` has one for each sign, or is the write mask.
std::uint64_t selected_bytes(const Instruction& instruction, const Operand& memory, std::uint64_t selected);

struct GatherLayout {
  int element, index_size, lanes;
};
GatherLayout gather_layout(const Instruction& instruction);

// In bytes. A broadcast operand does not show it.
inline int evex_length(const Instruction& instruction) {
  return 16 << (instruction.bytes[instruction.prefix_count + 3] >> 5 & 3);
}

// For a string instruction that compares: whether it goes on while the elements are equal.
bool repeats_while_equal(const Instruction& instruction);

}  // namespace mylna::x86
