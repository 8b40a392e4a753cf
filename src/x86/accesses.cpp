#include "x86/accesses.h"

#include <algorithm>
#include <bit>

#include "x86/stack_effect.h"

namespace mylna::x86 {
namespace {

using Shape = Access::Shape;

std::uint64_t lowest_bits(int count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

}  // namespace

Shape shape_of(const Instruction& instruction, const Operand& memory) {
  if (instruction.is_string()) return instruction.repeated ? Shape::kRepeated : Shape::kWhole;
  if (memory.index.type == RegisterClass::kVector) return Shape::kGathered;
  if (memory.size > 64) return Shape::kImage;
  const bool is_bit_string = instruction.category == ZYDIS_CATEGORY_BITBYTE &&
                             instruction.operand_count == 2 && instruction.operand[1].is_register();
  if (is_bit_string || instruction.mnemonic == ZYDIS_MNEMONIC_XLAT) return Shape::kShifted;
  if (masked_move_element(instruction) != 0) return Shape::kMasked;
  return instruction.mask != 0 && (instruction.masks_faults || memory.written) ? Shape::kMasked
                                                                               : Shape::kWhole;
}

Access access_of(const Instruction& instruction, const Operand& memory) {
  Access access{memory, shape_of(instruction, memory), instruction.address32, instruction.is_atomic()};
  // A pop raises the stack pointer before it works out where to store.
  if (instruction.category == ZYDIS_CATEGORY_POP && memory.reg.is(kRsp))
    access.operand.value += instruction.operand_size;
  return access;
}

Accesses::Accesses(const Instruction& instruction) {
  using Kind = StackEffect::Kind;
  const StackEffect effect = stack_effect(instruction);
  if (effect.kind == Kind::kPop) add_stack_slot(kRsp, 0, effect.bytes);
  if (effect.kind == Kind::kLeave) add_stack_slot(kRbp, 0, effect.bytes);
  const std::size_t first = count_;
  for (const Operand& each :
       instruction.operands().last(instruction.first_memory != 0 ? instruction.operand_count : 0)) {
    if (each.is_memory() && count_ < access_.size()) access_[count_++] = access_of(instruction, each);
  }
  if (count_ == first + 2 && access_[first].writes()) std::swap(access_[first], access_[first + 1]);
  if (effect.kind == Kind::kPush) add_stack_slot(kRsp, -effect.bytes, effect.bytes);
  if (instruction.mnemonic == ZYDIS_MNEMONIC_ENTER) {
    const int bytes = instruction.operand_size * (1 + static_cast<int>(instruction.operand[1].value & 31));
    add_stack_slot(kRsp, -bytes, bytes, Shape::kFrame);
  }
}

void Accesses::add_stack_slot(Gpr base, int offset, int size, Shape shape) {
  access_[count_++] = {{.value = offset,
                        .size = static_cast<std::uint16_t>(size),
                        .kind = Operand::Kind::kMemory,
                        .reg = {RegisterClass::kGpr, base},
                        .read = offset == 0,
                        .written = offset != 0,
                        .hidden = true},
                       shape};
}

int masked_move_element(const Instruction& instruction) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU: return 1;
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD: return 4;
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ: return 8;
    default: return 0;
  }
}

std::uint64_t selected_bytes(const Instruction& instruction, const Operand& memory, std::uint64_t selected) {
  const int moved = masked_move_element(instruction);
  const int element = moved != 0 ? moved : std::max<int>(memory.element, 1);
  const int count = memory.size / element;
  std::uint64_t lanes = selected;
  if (instruction.broadcast || instruction.category == ZYDIS_CATEGORY_BROADCAST) {
    // An element is read if one of its copies is written.
    const int copies =
        evex_length(instruction) / (instruction.category == ZYDIS_CATEGORY_CONVERT
                                        ? std::max<int>(element, instruction.operand[0].element)
                                        : element);
    lanes = 0;
    for (int copy = 0; copy < copies; ++copy) lanes |= (selected >> copy & 1) << copy % count;
  }
  if (instruction.category == ZYDIS_CATEGORY_COMPRESS || instruction.category == ZYDIS_CATEGORY_EXPAND)
    lanes = lowest_bits(std::popcount(lanes & lowest_bits(count)));
  std::uint64_t bytes = 0;
  for (int lane = 0; lane < count; ++lane) {
    if ((lanes >> lane & 1) != 0) bytes |= lowest_bits(element) << lane * element;
  }
  return bytes;
}

// The opcode's low bit tells the size of an index, and the W bit that of an element.
GatherLayout gather_layout(const Instruction& instruction) {
  const bool gathers = instruction.operand[0].is_register();
  const Operand& memory = instruction.operand[gathers ? 1 : 0];
  const Operand& data = instruction.operand[gathers ? 0 : 1];
  const int element = (instruction.bytes[instruction.prefix_count + 2] & 0x80) != 0 ? 8 : 4;
  const int index_size = (instruction.bytes[instruction.modrm_offset - 1] & 1) != 0 ? 8 : 4;
  return {element, index_size, std::min(data.width / element, memory.width / index_size)};
}

bool repeats_while_equal(const Instruction& instruction) {
  constexpr std::uint8_t kWhileUnequal = 0xF2;
  return std::ranges::count(std::span(instruction.bytes).first(instruction.prefix_count), kWhileUnequal) == 0;
}

}  // namespace mylna::x86
