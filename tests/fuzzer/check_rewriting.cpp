// Rewrites the memory operands of all instructions as the translator does, and checks the result by decoding
// it. Nothing is run, so this covers AVX-512 on every host. Prints the number of EVEX forms checked.

#include <fmt/core.h>

#include "catalog.h"
#include "x86/emitter.h"

namespace mylna::fuzzer {
namespace {

bool same_operand(const ZydisDecodedOperand& old, const ZydisDecodedOperand& now, ZydisRegister base,
                  std::int32_t offset) {
  if (old.type != now.type || old.size != now.size) return false;
  if (old.type == ZYDIS_OPERAND_TYPE_REGISTER) return old.reg.value == now.reg.value;
  if (old.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return old.imm.value.u == now.imm.value.u;
  return old.encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM ||
         (now.mem.base == base && now.mem.index == ZYDIS_REGISTER_NONE && now.mem.disp.value == offset &&
          now.mem.segment != ZYDIS_REGISTER_FS && now.mem.segment != ZYDIS_REGISTER_GS);
}

bool survives_rewriting(x86::Emitter& code, const Decoded& old, const x86::Instruction& instruction,
                        Random& random) {
  const std::int32_t absolute = random.one_in(2) ? 1 + random.below(INT32_MAX) : 0;
  constexpr std::array kBases{x86::kRax, x86::kRcx, x86::kRdx, x86::kRbx, x86::kRbp, x86::kRsi, x86::kRdi};
  const x86::Gpr base = random.pick(kBases);
  Decoded now{};
  code.write_to(now.bytes);
  absolute != 0 ? code.copy_with_address(instruction, absolute) : code.copy_with_address(instruction, base);
  if (!now.decode() || now.raw.mnemonic != old.raw.mnemonic ||
      now.bytes.data() + now.raw.length != code.here() || now.raw.avx.mask.mode != old.raw.avx.mask.mode ||
      now.raw.avx.broadcast.mode != old.raw.avx.broadcast.mode)
    return false;
  const auto expected =
      absolute != 0 ? ZYDIS_REGISTER_NONE : static_cast<ZydisRegister>(ZYDIS_REGISTER_RAX + int{base});
  return std::equal(
      old.operands().begin(), old.operands().end(), now.operands().begin(), now.operands().end(),
      [&](const auto& one, const auto& other) { return same_operand(one, other, expected, absolute); });
}

int check_all() {
  x86::Emitter code;
  Random random(1);
  int evex_forms = 0;
  int failures = 0;
  for (const Mnemonic& mnemonic : list_mnemonics(Features::kAll)) {
    for (int attempt = 0; attempt < 200; ++attempt) {
      const std::optional<Decoded> old = try_encoding(mnemonic, Features::kAll, random);
      x86::Instruction instruction;
      if (!old || !x86::decode(old->code(), 0, instruction)) continue;
      const x86::Operand* memory = instruction.memory_operand();
      if (memory == nullptr || memory->hidden || instruction.modrm_offset == 0 ||
          memory->index.type == x86::RegisterClass::kVector)
        continue;
      evex_forms += instruction.encoding == x86::Encoding::kEvex ? 1 : 0;
      if (survives_rewriting(code, *old, instruction, random)) continue;
      fmt::print(stderr, "spoilt by rewriting: {}\n", old->text());
      ++failures;
    }
  }
  fmt::print("{}\n", evex_forms);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace mylna::fuzzer

int main() { return mylna::fuzzer::check_all(); }
