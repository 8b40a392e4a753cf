// Definedness through vector instructions that only move bits.

#include "tools/memcheck/rules/lanes.h"
#include "tools/memcheck/rules/selectors.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

void move_whole(Step& step) {
  const int element = step.plan.rule->element;
  write_lanes(step, step.undefined_bytes(step.operand(1)), vector_size(step) / element, element);
}

// Not replayed, since compilers insert the stack pointer too.
void insert_element(Step& step) {
  const int element = step.plan.rule->element;
  const auto [first, last] = sources_of(step);
  const std::uint64_t inserted = step.get(last).undefined;
  VectorBytes result = step.undefined_bytes(step.operand(first));
  set_lane(result, static_cast<int>(step.operand(last + 1).value) & (vector_size(step) / element - 1),
           element, inserted);
  step.set_bytes(step.operand(0), result);
}

void clear_vectors(Step& step) {
  RegisterShadow& registers = step.registers;
  const bool keeps_low = step.instruction.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER;
  for (int index = 0; index < 16; ++index) {
    VectorBytes& bytes = registers.vector[index];
    for (int byte = keeps_low ? 16 : 0; byte < 64; ++byte) bytes[byte] = 0;
    if (!any_in(bytes, 0, 16)) registers.set_dirty(kVectorSlots + index, false);
  }
  registers.set_dirty(kUpperSlot, false);
}

int control_operand(const Step& step) {
  const int count = step.instruction.operand_count;
  const bool has_immediate = step.operand(count - 1).is_immediate();
  switch (has_immediate ? Rule::Control::kNone : step.plan.rule->control) {
    case Rule::Control::kLast: return count - 1;
    case Rule::Control::kFirstSource: return 1;
    case Rule::Control::kDestination: return 0;
    default: return -1;
  }
}

// Runs the instruction on the undefined bits, or on zeros, but on the real value of the control operand.
VectorBytes run_on_shadow(Step& step, int control, int target, std::uint64_t mask, bool on_zeros = false) {
  const x86::Instruction& instruction = step.instruction;
  ReplayFile file;
  file.mask = mask;
  // The destination last: its old origin is the result's only if no source has one.
  for (int index = instruction.operand_count; index-- > 0;) {
    const Operand& operand = step.operand(index);
    if (operand.is_immediate()) continue;
    const bool steers = control >= 0 && (index == control || step.same_register(index, control));
    const bool is_input = !on_zeros && (operand.read || operand.is_register());
    VectorBytes& bytes = file.of(instruction, index);
    bytes = is_input ? step.undefined_bytes(operand) : VectorBytes{};
    if (!steers) continue;
    // The rest of a register that holds a shift's count may be that shift's data.
    const VectorBytes value = step.value_bytes(operand);
    step.plan.rule->detail == kOneCount ? set_lane(bytes, 0, 8, word_at(value.data())) : void(bytes = value);
  }
  if (instruction.encoding != x86::Encoding::kLegacy || instruction.uses_x87)
    step.thread.save_extended_state();
  step.plan.replay(&file);
  return file.of(instruction, target);
}

void replay_steered(Step& step, int control, int target) {
  VectorBytes result = run_on_shadow(step, control, target, ~0ULL);
  const Lanes selectors(step, control);
  VectorBytes unsure =
      blurred_by_control(step.instruction, *step.plan.rule, selectors.value, selectors.undefined);
  bool is_also_data = false;
  for (int index = 0; index < step.instruction.operand_count; ++index) {
    const bool is_data = index != control && step.operand(index).read;
    is_also_data |= is_data && step.same_register(index, control);
  }
  if (is_also_data) {
    // Its value has been moved along with the others' undefined bits, and is taken out again.
    const VectorBytes own_share = run_on_shadow(step, control, target, ~0ULL, true);
    for (int byte = 0; byte < 64; ++byte) result[byte] ^= own_share[byte];
    const int steering = step.plan.rule->detail == kOneCount ? 8 : step.operand(control).size;
    unsure = all_bytes_if(any_in(selectors.undefined, 0, steering));
  }
  for (int byte = 0; byte < 64; ++byte) result[byte] |= unsure[byte];
  const int element = step.plan.rule->element;
  target == 0 ? write_lanes(step, result, vector_size(step) / element, element)
              : step.set_bytes(step.operand(target), result);
}

bool steers_own_element(const x86::Instruction& instruction) {
  return instruction.category != ZYDIS_CATEGORY_EXPAND && instruction.category != ZYDIS_CATEGORY_COMPRESS;
}

// The bits in which an element's two choices differ, or that either leaves undefined.
VectorBytes changed_or_undefined(Step& step, Shadowed mask) {
  VectorBytes bits = changed_by_write_mask(step, mask);
  const VectorBytes other_choice = run_on_shadow(step, -1, 0, mask.value ^ mask.undefined);
  for (int byte = 0; byte < 64; ++byte) bits[byte] |= other_choice[byte];
  return bits;
}

void replay(Step& step) {
  if (step.plan.replay == nullptr) return apply_default(step);
  const int target = step.operand(0).written ? 0 : step.instruction.operand_count - 1;
  if (const int control = control_operand(step); control >= 0) return replay_steered(step, control, target);
  const Operand& to = step.operand(target);
  const Shadowed mask = step.write_mask();
  VectorBytes result = run_on_shadow(step, -1, target, mask.value);
  // An undefined mask of a store is an error, and has been reported.
  if (mask.undefined != 0 && to.is_register()) {
    const VectorBytes unsure = blurred_by_write_mask(step.instruction, mask);
    const VectorBytes changed =
        steers_own_element(step.instruction) ? changed_or_undefined(step, mask) : unsure;
    for (int byte = 0; byte < 64; ++byte) result[byte] |= unsure[byte] & changed[byte];
  }
  step.set_bytes(to, result);
}

constexpr Rule replayed(std::uint8_t element, Rule::Control control = Rule::Control::kNone,
                        Selector selector = kSignBit) {
  return {replay, Rule::Precision::kExact, element, selector, true, control};
}

}  // namespace

RuleRows movement_rules() {
  using enum Rule::Control;
  static constexpr RuleRow kRows[] = {
      {exact_rule(move_whole, 1), MYLNA_X86(VMOVDQU8)},
      {exact_rule(move_whole, 2), MYLNA_X86(VMOVDQU16)},
      {exact_rule(move_whole, 4),
       MYLNA_X86(MOVAPS, MOVNTPS, MOVUPS, VMOVAPS, VMOVDQA32, VMOVDQU32, VMOVNTPS, VMOVUPS)},
      {exact_rule(move_whole, 8),
       MYLNA_X86(LDDQU, MOVAPD, MOVDQA, MOVDQU, MOVNTDQ, MOVNTDQA, MOVNTPD, MOVNTQ, MOVUPD, VLDDQU, VMOVAPD,
                 VMOVDQA, VMOVDQA64, VMOVDQU, VMOVDQU64, VMOVNTDQ, VMOVNTDQA, VMOVNTPD, VMOVUPD)},
      {exact_rule(insert_element, 1), MYLNA_X86(PINSRB, VPINSRB)},
      {exact_rule(insert_element, 2), MYLNA_X86(PINSRW, VPINSRW)},
      {exact_rule(insert_element, 4), MYLNA_X86(PINSRD, VPINSRD)},
      {exact_rule(insert_element, 8), MYLNA_X86(PINSRQ, VPINSRQ)},
      {exact_rule(clear_vectors), MYLNA_X86(VZEROALL, VZEROUPPER)},
      {replayed(1),
       MYLNA_X86(KMOVB, KSHIFTLB, KSHIFTRB, PEXTRB, PMOVMSKB, VPBLENDMB, VPBROADCASTB, VPCOMPRESSB, VPEXPANDB,
                 VPEXTRB, VPMOVDB, VPMOVM2B, VPMOVMSKB, VPMOVQB, VPMOVWB)},
      {replayed(2),
       MYLNA_X86(KMOVW, KSHIFTLW, KSHIFTRW, KUNPCKBW, PBLENDW, PEXTRW, PMOVSXBW, PMOVZXBW, PSHUFHW, PSHUFLW,
                 PSHUFW, PUNPCKHBW, PUNPCKLBW, VMOVSH, VMOVW, VPBLENDMW, VPBLENDW, VPBROADCASTW, VPCOMPRESSW,
                 VPEXPANDW, VPEXTRW, VPMOVDW, VPMOVM2W, VPMOVQW, VPMOVSXBW, VPMOVZXBW, VPSHLDW, VPSHRDW,
                 VPSHUFHW, VPSHUFLW, VPUNPCKHBW, VPUNPCKLBW)},
      {replayed(4),
       MYLNA_X86(BLENDPS, EXTRACTPS, INSERTPS, KMOVD, KSHIFTLD, KSHIFTRD, KUNPCKWD, MOVD, MOVHLPS, MOVHPS,
                 MOVLHPS, MOVLPS, MOVMSKPS, MOVNTSS, MOVSS, PEXTRD, PMOVSXBD, PMOVSXWD, PMOVZXBD, PMOVZXWD,
                 PSHUFD, PUNPCKHWD, PUNPCKLWD, SHUFPS, UNPCKHPS, UNPCKLPS, VALIGND, VBLENDMPS, VBLENDPS,
                 VBROADCASTSS, VCOMPRESSPS, VEXPANDPS, VEXTRACTPS, VINSERTPS, VMOVD, VMOVHLPS, VMOVHPS,
                 VMOVLHPS, VMOVLPS, VMOVMSKPS, VMOVSS, VPBLENDD, VPBLENDMD, VPBROADCASTD, VPBROADCASTMW2D,
                 VPCOMPRESSD, VPEXPANDD, VPEXTRD, VPMOVM2D, VPMOVQD, VPMOVSXBD, VPMOVSXWD, VPMOVZXBD,
                 VPMOVZXWD, VPROLD, VPRORD, VPSHLDD, VPSHRDD, VPSHUFD, VPUNPCKHWD, VPUNPCKLWD, VSHUFPS,
                 VUNPCKHPS, VUNPCKLPS)},
      {replayed(8),
       MYLNA_X86(BLENDPD, KMOVQ, KSHIFTLQ, KSHIFTRQ, KUNPCKDQ, MOVDDUP, MOVDQ2Q, MOVHPD, MOVLPD, MOVMSKPD,
                 MOVNTSD, MOVQ, MOVQ2DQ, MOVSD, MOVSHDUP, MOVSLDUP, PALIGNR, PEXTRQ, PMOVSXBQ, PMOVSXDQ,
                 PMOVSXWQ, PMOVZXBQ, PMOVZXDQ, PMOVZXWQ, PSLLDQ, PSRLDQ, PUNPCKHDQ, PUNPCKHQDQ, PUNPCKLDQ,
                 PUNPCKLQDQ, SHUFPD, UNPCKHPD, UNPCKLPD, VALIGNQ, VBLENDMPD, VBLENDPD, VBROADCASTF128,
                 VBROADCASTF32X2, VBROADCASTF32X4, VBROADCASTF32X8, VBROADCASTF64X2, VBROADCASTF64X4,
                 VBROADCASTI128, VBROADCASTI32X2, VBROADCASTI32X4, VBROADCASTI32X8, VBROADCASTI64X2,
                 VBROADCASTI64X4, VBROADCASTSD, VCOMPRESSPD, VEXPANDPD, VEXTRACTF128, VEXTRACTF32X4,
                 VEXTRACTF32X8, VEXTRACTF64X2, VEXTRACTF64X4, VEXTRACTI128, VEXTRACTI32X4, VEXTRACTI32X8,
                 VEXTRACTI64X2, VEXTRACTI64X4, VINSERTF128, VINSERTF32X4, VINSERTF32X8, VINSERTF64X2,
                 VINSERTF64X4, VINSERTI128, VINSERTI32X4, VINSERTI32X8, VINSERTI64X2, VINSERTI64X4, VMOVDDUP,
                 VMOVHPD, VMOVLPD, VMOVMSKPD, VMOVQ, VMOVSD, VMOVSHDUP, VMOVSLDUP, VPALIGNR, VPBLENDMQ,
                 VPBROADCASTMB2Q, VPBROADCASTQ, VPCOMPRESSQ, VPERM2F128, VPERM2I128, VPEXPANDQ, VPEXTRQ,
                 VPMOVB2M, VPMOVD2M, VPMOVM2Q, VPMOVQ2M, VPMOVSXBQ, VPMOVSXDQ, VPMOVSXWQ, VPMOVW2M, VPMOVZXBQ,
                 VPMOVZXDQ, VPMOVZXWQ, VPROLQ, VPRORQ, VPSHLDQ, VPSHRDQ, VPSLLDQ, VPSRLDQ, VPUNPCKHDQ,
                 VPUNPCKHQDQ, VPUNPCKLDQ, VPUNPCKLQDQ, VSHUFF32X4, VSHUFF64X2, VSHUFI32X4, VSHUFI64X2,
                 VSHUFPD, VUNPCKHPD, VUNPCKLPD)},
      {replayed(2, kLast, kOneCount), MYLNA_X86(PSLLW, PSRAW, PSRLW, VPSLLW, VPSRAW, VPSRLW)},
      {replayed(4, kLast, kOneCount), MYLNA_X86(PSLLD, PSRAD, PSRLD, VPSLLD, VPSRAD, VPSRLD)},
      {replayed(8, kLast, kOneCount), MYLNA_X86(PSLLQ, PSRLQ, VPSLLQ, VPSRAQ, VPSRLQ)},
      {replayed(2, kLast, kCounts), MYLNA_X86(VPSLLVW, VPSRAVW, VPSRLVW)},
      {replayed(4, kLast, kCounts), MYLNA_X86(VPSLLVD, VPSRAVD, VPSRLVD)},
      {replayed(8, kLast, kCounts), MYLNA_X86(VPSLLVQ, VPSRAVQ, VPSRLVQ)},
      {replayed(2, kLast, kWrapCounts), MYLNA_X86(VPSHLDVW, VPSHRDVW)},
      {replayed(4, kLast, kWrapCounts), MYLNA_X86(VPROLVD, VPRORVD, VPSHLDVD, VPSHRDVD)},
      {replayed(8, kLast, kWrapCounts), MYLNA_X86(VPROLVQ, VPRORVQ, VPSHLDVQ, VPSHRDVQ)},
      {replayed(1, kLast, kByteIndices), MYLNA_X86(PSHUFB, VPSHUFB)},
      {replayed(4, kLast, kNearIndices), MYLNA_X86(VPERMILPS)},
      {replayed(8, kLast, kNearIndices), MYLNA_X86(VPERMILPD)},
      {replayed(1, kFirstSource, kSignBit), MYLNA_X86(MASKMOVDQU, MASKMOVQ, VMASKMOVDQU)},
      {replayed(4, kFirstSource, kSignBit), MYLNA_X86(VMASKMOVPS, VPMASKMOVD)},
      {replayed(8, kFirstSource, kSignBit), MYLNA_X86(VMASKMOVPD, VPMASKMOVQ)},
      {replayed(1, kFirstSource, kBitOffsets), MYLNA_X86(VPMULTISHIFTQB)},
      {replayed(1, kFirstSource, kIndices), MYLNA_X86(VPERMB)},
      {replayed(2, kFirstSource, kIndices), MYLNA_X86(VPERMW)},
      {replayed(4, kFirstSource, kIndices), MYLNA_X86(VPERMD, VPERMPS)},
      {replayed(8, kFirstSource, kIndices), MYLNA_X86(VPERMPD, VPERMQ)},
      {replayed(1, kFirstSource, kPairIndices), MYLNA_X86(VPERMT2B)},
      {replayed(2, kFirstSource, kPairIndices), MYLNA_X86(VPERMT2W)},
      {replayed(4, kFirstSource, kPairIndices), MYLNA_X86(VPERMT2D, VPERMT2PS)},
      {replayed(8, kFirstSource, kPairIndices), MYLNA_X86(VPERMT2PD, VPERMT2Q)},
      {replayed(1, kDestination, kPairIndices), MYLNA_X86(VPERMI2B)},
      {replayed(2, kDestination, kPairIndices), MYLNA_X86(VPERMI2W)},
      {replayed(4, kDestination, kPairIndices), MYLNA_X86(VPERMI2D, VPERMI2PS)},
      {replayed(8, kDestination, kPairIndices), MYLNA_X86(VPERMI2PD, VPERMI2Q)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
