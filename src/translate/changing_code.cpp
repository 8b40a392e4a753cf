#include "translate/changing_code.h"

#include <algorithm>

namespace mylna::translate {

bool stores(const x86::Instruction& instruction) {
  return instruction.category == ZYDIS_CATEGORY_PUSH || instruction.mnemonic == ZYDIS_MNEMONIC_ENTER ||
         std::ranges::any_of(instruction.operands(), [](const x86::Operand& operand) {
           return operand.is_memory() && operand.written;
         });
}

std::optional<x86::Operand> testable_destination(const x86::Instruction& store) {
  if (store.category == ZYDIS_CATEGORY_PUSH) {
    return x86::Operand{.value = -store.operand_size,
                        .size = store.operand_size,
                        .kind = x86::Operand::Kind::kMemory,
                        .reg = {x86::RegisterClass::kGpr, x86::kRsp}};
  }
  const x86::Operand* memory = store.memory_operand();
  // A pop and a bit test add to their operand's address. A tool may emit an atomic instruction twice.
  if (memory == nullptr || memory->hidden || memory->size > 64 || memory->segment != x86::Segment::kFlat ||
      (memory->index && !memory->index.is_gpr()) || store.address32 || store.is_atomic() ||
      store.category == ZYDIS_CATEGORY_POP || store.category == ZYDIS_CATEGORY_BITBYTE)
    return std::nullopt;
  return *memory;
}

}  // namespace mylna::translate
