// Definedness through vector instructions whose results are defined or not element by element.

#include "tools/memcheck/rules/lanes.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

using x86::RegisterClass;

enum Shape : std::uint8_t { kUnary = 1, kAccumulates = 2, kCompares = 4 };

int first_input(const Step& step) {
  const std::uint8_t shape = step.plan.rule->detail;
  const auto [first, last] = sources_of(step);
  return (shape & kAccumulates) != 0 ? 0 : (shape & kUnary) != 0 ? last : first;
}

// The predicates TRUE and FALSE. Without AVX2, that is how compilers fill a register with ones.
bool is_constant(const Step& step) {
  return (step.plan.rule->detail & kCompares) != 0 && step.instruction.encoding != x86::Encoding::kLegacy &&
         (step.instruction.operands().back().value & 11) == 11;
}

// An element of the result depends on the share of each source that has its place. The rule's element is that
// share's size.
void smear_lanes(Step& step) {
  const int group = std::min<int>(step.plan.rule->element, vector_size(step));
  VectorBytes result{};
  for (int input = first_input(step); input <= sources_of(step).last; ++input) {
    const VectorBytes undefined = step.undefined_bytes(step.operand(input));
    for (int start = 0; start < vector_size(step) && !is_constant(step); start += group) {
      if (any_in(undefined, start, group)) set_lane(result, start / group, group, ~0ULL);
    }
  }
  const bool own_lanes = step.instruction.mask == 0 || step.operand(0).is(RegisterClass::kMask);
  const int element = own_lanes ? group : std::max<int>(step.operand(0).element, 1);
  write_lanes(step, result, vector_size(step) / element, element);
}

// The lowest element; the others come from the first source, or stay.
void smear_scalar(Step& step) {
  const Operand& to = step.operand(0);
  if (!to.is(RegisterClass::kVector) && !to.is(RegisterClass::kMask)) {
    const bool undefined = step.any_undefined(step.operand(1)) || (!to.written && step.any_undefined(to));
    return to.written ? step.set(to, all_if(undefined))
                      : step.set_flags(all_if(undefined) & (x86::kZero | x86::kParity | x86::kCarry));
  }
  const int element = step.plan.rule->element;
  const auto [first, last] = sources_of(step);
  bool undefined = false;
  for (int input = first_input(step); input <= last; ++input) {
    const Operand& from = step.operand(input);
    const bool converts = step.instruction.category == ZYDIS_CATEGORY_CONVERT;
    undefined |= any_in(step.undefined_bytes(from), 0,
                        !converts                         ? element
                        : from.is(RegisterClass::kVector) ? from.element
                                                          : from.size);
  }
  if (!to.written) return step.set_flags(all_if(undefined) & (x86::kZero | x86::kParity | x86::kCarry));
  const bool keeps_own = step.instruction.category == ZYDIS_CATEGORY_VFMA;
  VectorBytes result = step.undefined_bytes(step.operand(keeps_own ? 0 : first));
  set_lane(result, 0, element, all_if(undefined && !is_constant(step)));
  write_lanes(step, result, 1, element);
}

// The elements differ in size on the two sides. The rule has the source's as its detail.
void convert_lanes(Step& step) {
  const Operand& to = step.operand(0);
  const Operand& from = step.operand(1);
  const int element = step.plan.rule->element;
  const int source_element = step.plan.rule->detail;
  const int source_size = step.instruction.broadcast ? evex_length(step.instruction)
                          : from.is_register()       ? from.width
                                                     : from.size;
  const int lanes = std::min(vector_size(step) / element, source_size / source_element);
  const VectorBytes undefined = step.undefined_bytes(from);
  // cvtpi2ps alone keeps the rest of its destination.
  VectorBytes result =
      step.instruction.mnemonic == ZYDIS_MNEMONIC_CVTPI2PS ? step.undefined_bytes(to) : VectorBytes{};
  for (int lane = 0; lane < lanes; ++lane)
    set_lane(result, lane, element, all_if(any_in(undefined, lane * source_element, source_element)));
  write_lanes(step, result, lanes, element);
}

enum Halving : std::uint8_t { kSumOfPair, kPackSigned, kPackUnsigned };

// Compilers truncate by masking and then packing, and what cannot saturate keeps its bits.
std::uint64_t undefined_after_pack(Halving how, Shadowed wide, int element) {
  const Shadowed biased = sign_flipped(wide, 2 * element);
  const std::uint64_t low = sign_bit(2 * element) - (how == kPackSigned ? sign_bit(element) : 0);
  const std::uint64_t high = low + size_mask(element);
  if (biased.max() <= low || biased.min() >= high) return 0;
  return biased.min() >= low && biased.max() <= high ? wide.undefined : all_if(wide.undefined != 0);
}

// In each 16 bytes, the first source's elements and then the second's, at half the size.
void halve_lanes(Step& step) {
  const auto how = static_cast<Halving>(step.plan.rule->detail);
  const int element = step.plan.rule->element;
  const int size = vector_size(step);
  const int block = std::min(size, 16);
  const auto [first, last] = sources_of(step);
  const std::array inputs{Lanes(step, first), Lanes(step, last)};
  VectorBytes result{};
  for (int byte = 0; byte < size; byte += element) {
    const int offset = 2 * (byte % block);
    const int source_byte = byte - byte % block + offset % block;
    const Lanes& source = inputs[offset / block];
    const std::uint64_t undefined =
        how == kSumOfPair
            ? all_if(any_in(source.undefined, source_byte, 2 * element))
            : undefined_after_pack(how, source.at(source_byte / (2 * element), 2 * element), element);
    set_lane(result, byte / element, element, undefined);
  }
  write_lanes(step, result, size / element, element);
}

}  // namespace

RuleRows approximate_lane_rules() {
  static constexpr RuleRow kRows[] = {
      {per_element(smear_lanes, 1), MYLNA_X86(GF2P8MULB, VGF2P8MULB)},
      {per_element(smear_lanes, 2), MYLNA_X86(VADDPH, VDIVPH, VMAXPH, VMINPH, VMULPH, VSCALEFPH, VSUBPH)},
      {per_element(smear_lanes, 4),
       MYLNA_X86(ADDPS, ADDSUBPS, DIVPS, MAXPS, MINPS, MULPS, SUBPS, VADDPS, VADDSUBPS, VDIVPS, VFRCZPS,
                 VMAXPS, VMINPS, VMULPS, VPERMIL2PS, VRANGEPS, VSCALEFPS, VSUBPS)},
      {per_element(smear_lanes, 8),
       MYLNA_X86(ADDPD, ADDSUBPD, DIVPD, MAXPD, MINPD, MULPD, SUBPD, VADDPD, VADDSUBPD, VDIVPD, VFRCZPD,
                 VMAXPD, VMINPD, VMULPD, VPERMIL2PD, VRANGEPD, VSCALEFPD, VSUBPD)},
      {per_element(smear_lanes, 1).with(kUnary), MYLNA_X86(PABSB, VPABSB, VPOPCNTB)},
      {per_element(smear_lanes, 2).with(kUnary),
       MYLNA_X86(PABSW, VFPCLASSPH, VGETEXPPH, VGETMANTPH, VPABSW, VPOPCNTW, VRCPPH, VREDUCEPH, VRNDSCALEPH,
                 VRSQRTPH, VSQRTPH)},
      {per_element(smear_lanes, 4).with(kUnary),
       MYLNA_X86(PABSD, RCPPS, ROUNDPS, RSQRTPS, SQRTPS, VFPCLASSPS, VGETEXPPS, VGETMANTPS, VPABSD, VPLZCNTD,
                 VPOPCNTD, VRCP14PS, VRCP28PS, VRCPPS, VREDUCEPS, VRNDSCALEPS, VROUNDPS, VRSQRT14PS,
                 VRSQRT28PS, VRSQRTPS, VSQRTPS)},
      {per_element(smear_lanes, 8).with(kUnary),
       MYLNA_X86(ROUNDPD, SQRTPD, VFPCLASSPD, VGETEXPPD, VGETMANTPD, VPABSQ, VPLZCNTQ, VPOPCNTQ, VRCP14PD,
                 VRCP28PD, VREDUCEPD, VRNDSCALEPD, VROUNDPD, VRSQRT14PD, VRSQRT28PD, VSQRTPD)},
      {per_element(smear_lanes, 2).with(kAccumulates),
       MYLNA_X86(VFMADD132PH, VFMADD213PH, VFMADD231PH, VFMADDSUB132PH, VFMADDSUB213PH, VFMADDSUB231PH,
                 VFMSUB132PH, VFMSUB213PH, VFMSUB231PH, VFMSUBADD132PH, VFMSUBADD213PH, VFMSUBADD231PH,
                 VFNMADD132PH, VFNMADD213PH, VFNMADD231PH, VFNMSUB132PH, VFNMSUB213PH, VFNMSUB231PH)},
      {per_element(smear_lanes, 4).with(kAccumulates),
       MYLNA_X86(VDPBF16PS, VFIXUPIMMPS, VFMADD132PS, VFMADD213PS, VFMADD231PS, VFMADDPS, VFMADDSUB132PS,
                 VFMADDSUB213PS, VFMADDSUB231PS, VFMADDSUBPS, VFMSUB132PS, VFMSUB213PS, VFMSUB231PS,
                 VFMSUBADD132PS, VFMSUBADD213PS, VFMSUBADD231PS, VFMSUBADDPS, VFMSUBPS, VFNMADD132PS,
                 VFNMADD213PS, VFNMADD231PS, VFNMADDPS, VFNMSUB132PS, VFNMSUB213PS, VFNMSUB231PS, VFNMSUBPS)},
      {per_element(smear_lanes, 8).with(kAccumulates),
       MYLNA_X86(VFIXUPIMMPD, VFMADD132PD, VFMADD213PD, VFMADD231PD, VFMADDPD, VFMADDSUB132PD, VFMADDSUB213PD,
                 VFMADDSUB231PD, VFMADDSUBPD, VFMSUB132PD, VFMSUB213PD, VFMSUB231PD, VFMSUBADD132PD,
                 VFMSUBADD213PD, VFMSUBADD231PD, VFMSUBADDPD, VFMSUBPD, VFNMADD132PD, VFNMADD213PD,
                 VFNMADD231PD, VFNMADDPD, VFNMSUB132PD, VFNMSUB213PD, VFNMSUB231PD, VFNMSUBPD)},
      {per_element(smear_lanes, 2).with(kCompares), MYLNA_X86(VCMPPH)},
      {per_element(smear_lanes, 4).with(kCompares), MYLNA_X86(CMPPS, VCMPPS)},
      {per_element(smear_lanes, 8).with(kCompares), MYLNA_X86(CMPPD, VCMPPD)},
      {per_element(smear_scalar, 2),
       MYLNA_X86(VADDSH, VCOMISH, VDIVSH, VMAXSH, VMINSH, VMULSH, VSCALEFSH, VSUBSH, VUCOMISH)},
      {per_element(smear_scalar, 4),
       MYLNA_X86(ADDSS, COMISS, DIVSS, MAXSS, MINSS, MULSS, SUBSS, UCOMISS, VADDSS, VCOMISS, VDIVSS, VFRCZSS,
                 VMAXSS, VMINSS, VMULSS, VRANGESS, VSCALEFSS, VSUBSS, VUCOMISS)},
      {per_element(smear_scalar, 8),
       MYLNA_X86(ADDSD, COMISD, DIVSD, MAXSD, MINSD, MULSD, SUBSD, UCOMISD, VADDSD, VCOMISD, VDIVSD, VFRCZSD,
                 VMAXSD, VMINSD, VMULSD, VRANGESD, VSCALEFSD, VSUBSD, VUCOMISD)},
      {per_element(smear_scalar, 2).with(kUnary),
       MYLNA_X86(VCVTSD2SH, VCVTSI2SH, VCVTSS2SH, VCVTUSI2SH, VFPCLASSSH, VGETEXPSH, VGETMANTSH, VRCPSH,
                 VREDUCESH, VRNDSCALESH, VRSQRTSH, VSQRTSH)},
      {per_element(smear_scalar, 4).with(kUnary),
       MYLNA_X86(CVTSD2SS, CVTSI2SS, RCPSS, ROUNDSS, RSQRTSS, SQRTSS, VCVTSD2SS, VCVTSH2SS, VCVTSI2SS,
                 VCVTUSI2SS, VFPCLASSSS, VGETEXPSS, VGETMANTSS, VRCP14SS, VRCP28SS, VRCPSS, VREDUCESS,
                 VRNDSCALESS, VROUNDSS, VRSQRT14SS, VRSQRT28SS, VRSQRTSS, VSQRTSS)},
      {per_element(smear_scalar, 8).with(kUnary),
       MYLNA_X86(CVTSD2SI, CVTSI2SD, CVTSS2SD, CVTSS2SI, CVTTSD2SI, CVTTSS2SI, ROUNDSD, SQRTSD, VCVTSD2SI,
                 VCVTSD2USI, VCVTSH2SD, VCVTSH2SI, VCVTSH2USI, VCVTSI2SD, VCVTSS2SD, VCVTSS2SI, VCVTSS2USI,
                 VCVTTSD2SI, VCVTTSD2USI, VCVTTSH2SI, VCVTTSH2USI, VCVTTSS2SI, VCVTTSS2USI, VCVTUSI2SD,
                 VFPCLASSSD, VGETEXPSD, VGETMANTSD, VRCP14SD, VRCP28SD, VREDUCESD, VRNDSCALESD, VROUNDSD,
                 VRSQRT14SD, VRSQRT28SD, VSQRTSD)},
      {per_element(smear_scalar, 2).with(kAccumulates),
       MYLNA_X86(VFMADD132SH, VFMADD213SH, VFMADD231SH, VFMSUB132SH, VFMSUB213SH, VFMSUB231SH, VFNMADD132SH,
                 VFNMADD213SH, VFNMADD231SH, VFNMSUB132SH, VFNMSUB213SH, VFNMSUB231SH)},
      {per_element(smear_scalar, 4).with(kAccumulates),
       MYLNA_X86(VFIXUPIMMSS, VFMADD132SS, VFMADD213SS, VFMADD231SS, VFMADDSS, VFMSUB132SS, VFMSUB213SS,
                 VFMSUB231SS, VFMSUBSS, VFNMADD132SS, VFNMADD213SS, VFNMADD231SS, VFNMADDSS, VFNMSUB132SS,
                 VFNMSUB213SS, VFNMSUB231SS, VFNMSUBSS)},
      {per_element(smear_scalar, 8).with(kAccumulates),
       MYLNA_X86(VFIXUPIMMSD, VFMADD132SD, VFMADD213SD, VFMADD231SD, VFMADDSD, VFMSUB132SD, VFMSUB213SD,
                 VFMSUB231SD, VFMSUBSD, VFNMADD132SD, VFNMADD213SD, VFNMADD231SD, VFNMADDSD, VFNMSUB132SD,
                 VFNMSUB213SD, VFNMSUB231SD, VFNMSUBSD)},
      {per_element(smear_scalar, 2).with(kCompares), MYLNA_X86(VCMPSH)},
      {per_element(smear_scalar, 4).with(kCompares), MYLNA_X86(CMPSS, VCMPSS)},
      {per_element(smear_scalar, 8).with(kCompares), MYLNA_X86(CMPSD, VCMPSD)},
      {per_element(convert_lanes, 1).with(2), MYLNA_X86(VPMOVSWB, VPMOVUSWB)},
      {per_element(convert_lanes, 2).with(2),
       MYLNA_X86(VCVTPH2UW, VCVTPH2W, VCVTTPH2UW, VCVTTPH2W, VCVTUW2PH, VCVTW2PH)},
      {per_element(convert_lanes, 4).with(2),
       MYLNA_X86(VCVTPH2DQ, VCVTPH2PS, VCVTPH2PSX, VCVTPH2UDQ, VCVTTPH2DQ, VCVTTPH2UDQ)},
      {per_element(convert_lanes, 8).with(2),
       MYLNA_X86(VCVTPH2PD, VCVTPH2QQ, VCVTPH2UQQ, VCVTTPH2QQ, VCVTTPH2UQQ)},
      {per_element(convert_lanes, 1).with(4), MYLNA_X86(VPMOVSDB, VPMOVUSDB)},
      {per_element(convert_lanes, 2).with(4),
       MYLNA_X86(VCVTDQ2PH, VCVTNEPS2BF16, VCVTPS2PH, VCVTPS2PHX, VCVTUDQ2PH, VPMOVSDW, VPMOVUSDW)},
      {per_element(convert_lanes, 4).with(4),
       MYLNA_X86(CVTDQ2PS, CVTPI2PS, CVTPS2DQ, CVTPS2PI, CVTTPS2DQ, CVTTPS2PI, VCVTDQ2PS, VCVTPS2DQ,
                 VCVTPS2UDQ, VCVTTPS2DQ, VCVTTPS2UDQ, VCVTUDQ2PS)},
      {per_element(convert_lanes, 8).with(4),
       MYLNA_X86(CVTDQ2PD, CVTPI2PD, CVTPS2PD, VCVTDQ2PD, VCVTPS2PD, VCVTPS2QQ, VCVTPS2UQQ, VCVTTPS2QQ,
                 VCVTTPS2UQQ, VCVTUDQ2PD)},
      {per_element(convert_lanes, 1).with(8), MYLNA_X86(VPMOVSQB, VPMOVUSQB)},
      {per_element(convert_lanes, 2).with(8),
       MYLNA_X86(VCVTPD2PH, VCVTQQ2PH, VCVTUQQ2PH, VPMOVSQW, VPMOVUSQW)},
      {per_element(convert_lanes, 4).with(8),
       MYLNA_X86(CVTPD2DQ, CVTPD2PI, CVTPD2PS, CVTTPD2DQ, CVTTPD2PI, VCVTPD2DQ, VCVTPD2PS, VCVTPD2UDQ,
                 VCVTQQ2PS, VCVTTPD2DQ, VCVTTPD2UDQ, VCVTUQQ2PS, VPMOVSQD, VPMOVUSQD)},
      {per_element(convert_lanes, 8).with(8),
       MYLNA_X86(VCVTPD2QQ, VCVTPD2UQQ, VCVTQQ2PD, VCVTTPD2QQ, VCVTTPD2UQQ, VCVTUQQ2PD)},
      {per_element(halve_lanes, 2).with(kSumOfPair),
       MYLNA_X86(PHADDSW, PHADDW, PHSUBSW, PHSUBW, VPHADDBW, VPHADDSW, VPHADDUBW, VPHADDW, VPHSUBBW, VPHSUBSW,
                 VPHSUBW)},
      {per_element(halve_lanes, 4).with(kSumOfPair),
       MYLNA_X86(HADDPS, HSUBPS, PHADDD, PHSUBD, VHADDPS, VHSUBPS, VPHADDBD, VPHADDD, VPHADDUBD, VPHADDUWD,
                 VPHADDWD, VPHSUBD, VPHSUBWD)},
      {per_element(halve_lanes, 8).with(kSumOfPair),
       MYLNA_X86(HADDPD, HSUBPD, VHADDPD, VHSUBPD, VPHADDBQ, VPHADDDQ, VPHADDUBQ, VPHADDUDQ, VPHADDUWQ,
                 VPHADDWQ, VPHSUBDQ)},
      {per_element(halve_lanes, 1).with(kPackSigned), MYLNA_X86(PACKSSWB, VPACKSSWB)},
      {per_element(halve_lanes, 2).with(kPackSigned), MYLNA_X86(PACKSSDW, VPACKSSDW)},
      {per_element(halve_lanes, 1).with(kPackUnsigned), MYLNA_X86(PACKUSWB, VPACKUSWB)},
      {per_element(halve_lanes, 2).with(kPackUnsigned), MYLNA_X86(PACKUSDW, VPACKUSDW)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
