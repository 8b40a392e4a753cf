#include "guest/accessed_memory.h"

#include "guest/memory.h"
#include "guest/vector_state.h"

namespace mylna::guest {
namespace {

using x86::Instruction;
using x86::Operand;
using Shape = x86::Access::Shape;

std::int64_t signed_element(const std::uint8_t* bytes, int size) {
  std::uint64_t value = 0;
  for (int byte = 0; byte < size; ++byte) value |= std::uint64_t{bytes[byte]} << 8 * (8 - size + byte);
  return static_cast<std::int64_t>(value) >> 8 * (8 - size);
}

std::uint64_t signs_of(Thread& thread, const Operand& vector, int element) {
  const bool is_mmx = vector.is(x86::RegisterClass::kMmx);
  const std::uint64_t mmx = is_mmx ? mmx_value(thread, vector.reg.index) : 0;
  const VectorBytes bytes = vector_value(thread, vector.reg.index, vector.width);
  std::uint64_t signs = 0;
  for (int lane = 0; lane < vector.width / element; ++lane) {
    const int last = (lane + 1) * element - 1;
    signs |= ((is_mmx ? mmx >> 8 * last : bytes[last]) >> 7 & 1) << lane;
  }
  return signs;
}

std::uint64_t repetitions(const Thread& thread, const Instruction& instruction, std::int64_t stride) {
  const std::uint64_t count = thread.regs.gpr[x86::kRcx] & (instruction.address32 ? UINT32_MAX : UINT64_MAX);
  if (instruction.flags_touched == 0) return count;
  const int size = instruction.operand[0].size;
  for (std::uint64_t done = 0; done < count; ++done) {
    std::array<std::uint64_t, 2> element{};
    for (const int side : {0, 1}) {
      const Operand& operand = instruction.operand[side];
      if (operand.is_register()) {
        element[side] = thread.regs.gpr[x86::kRax] & UINT64_MAX >> 8 * (8 - size);
      } else if (!copy_in(&element[side], thread.address_of(instruction, operand) + done * stride, size)) {
        return done + 1;
      }
    }
    if ((element[0] == element[1]) != x86::repeats_while_equal(instruction)) return done + 1;
  }
  return count;
}

}  // namespace

Address start_of(const Thread& thread, const Instruction& instruction, const x86::Access& access) {
  if (access.shape == Shape::kStackSlot || access.shape == Shape::kFrame)
    return thread.regs.gpr[access.operand.reg.index] + access.operand.value;
  const Address address = thread.address_of(instruction, access.operand);
  if (access.shape != Shape::kShifted) return address;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_XLAT) return address + (thread.regs.gpr[x86::kRax] & 0xFF);
  const std::uint64_t& offset = thread.regs.gpr[instruction.operand[1].reg.index];
  return address +
         align_down(signed_element(pointer_to(address_of(&offset)), access.size()) >> 3, access.size());
}

AccessedRanges::AccessedRanges(Thread& thread, const Instruction& instruction, const x86::Access& access) {
  const Address start = start_of(thread, instruction, access);
  if (access.shape == Shape::kGathered) {
    add_gathered(thread, instruction, access.operand);
  } else if (access.shape == Shape::kRepeated) {
    const bool backward = (thread.regs.rflags & x86::kDirection) != 0;
    const std::uint64_t bytes =
        repetitions(thread, instruction, backward ? -access.size() : access.size()) * access.size();
    add(Range::sized(backward ? start + access.size() - bytes : start, bytes));
  } else if (access.shape == Shape::kMasked) {
    const int element = x86::masked_move_element(instruction);
    const std::uint64_t bytes =
        x86::selected_bytes(instruction, access.operand,
                            element != 0 ? signs_of(thread, instruction.operand[1], element)
                                         : mask_value(thread, instruction.mask));
    for (int byte = 0; byte < access.size(); ++byte) add(Range::sized(start + byte, bytes >> byte & 1));
  } else {
    add(Range::sized(start, access.size()));
  }
}

void AccessedRanges::add(Range range) {
  if (range.empty()) return;
  if (count_ != 0 && range_[count_ - 1].end == range.start) {
    range_[count_ - 1].end = range.end;
  } else {
    range_[count_++] = range;
  }
}

void AccessedRanges::add_gathered(Thread& thread, const Instruction& instruction, const Operand& memory) {
  const auto [element, index_size, lanes] = x86::gather_layout(instruction);
  const std::uint64_t selected = instruction.mask != 0 ? mask_value(thread, instruction.mask)
                                                       : signs_of(thread, instruction.operand[2], element);
  const VectorBytes indexes = vector_value(thread, memory.index.index, memory.width);
  for (int lane = 0; lane < lanes; ++lane) {
    if ((selected >> lane & 1) == 0) continue;
    const std::int64_t index = signed_element(&indexes[lane * index_size], index_size);
    add(Range::sized(thread.address_of(instruction, memory, index), element));
  }
}

}  // namespace mylna::guest
