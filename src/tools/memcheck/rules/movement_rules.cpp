// Definedness through vector instructions that only move bits.

#include "tools/memcheck/rules/lanes.h"
#include "tools/memcheck/rules/mnemonic_name.h"
#include "tools/memcheck/rules/selectors.h"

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
    for (int byte = 0; byte < 64; ++byte) result[byte] |= unsure[byte];
  }
  step.set_bytes(to, result);
}

}  // namespace

Rule movement_rule(std::string_view mnemonic) {
  const Name name(mnemonic);
  using enum Rule::Control;
  const auto replayed = [&name](Rule::Control control = kNone, Selector bits = kSignBit,
                                std::uint8_t element = 0) {
    return Rule{replay, Rule::Precision::kExact, element != 0 ? element : name.element(), bits, true,
                control};
  };
  if (name.is({"movaps", "movapd", "movups", "movupd", "movdqa", "movdqu", "lddqu", "movntdq", "movntdqa",
               "movntps", "movntpd", "movntq"})) {
    return {move_whole, Rule::Precision::kExact, name.element()};
  }
  if (name.begins({"movdqa", "movdqu"}))
    return {move_whole, Rule::Precision::kExact,
            static_cast<std::uint8_t>(name.ends("8")    ? 1
                                      : name.ends("16") ? 2
                                      : name.ends("32") ? 4
                                                        : 8)};
  if (name.begins({"pinsr"})) return {insert_element, Rule::Precision::kExact, name.element()};
  if (name.is({"zeroupper", "zeroall"})) return {clear_vectors, Rule::Precision::kExact};
  if (name.is({"maskmovdqu", "maskmovq"})) return replayed(kFirstSource, kSignBit, 1);
  if (name.begins({"maskmov", "pmaskmov"})) return replayed(kFirstSource, kSignBit);
  if (name.begins({"permi2"})) return replayed(kDestination, kPairIndices);
  if (name.begins({"permt2"})) return replayed(kFirstSource, kPairIndices);
  if (name.is({"permb", "permw", "permd", "permq", "permps", "permpd"}))
    return replayed(kFirstSource, kIndices);
  if (name.is({"pmultishiftqb"})) return replayed(kFirstSource, kBitOffsets);
  if (name.is({"permilps", "permilpd"})) return replayed(kLast, kNearIndices);
  if (name.is({"pshufb"})) return replayed(kLast, kByteIndices);
  if (name.is_sized({"psll", "psrl", "psra"})) return replayed(kLast, kOneCount);
  if (name.is_sized({"psllv", "psrlv", "psrav"})) return replayed(kLast, kCounts);
  if (name.is_sized({"prolv", "prorv", "pshldv", "pshrdv"})) return replayed(kLast, kWrapCounts);
  const bool truncates = name.is({"pmovqd", "pmovqw", "pmovqb", "pmovdw", "pmovdb", "pmovwb"});
  if (truncates ||
      name.is({"pshufd", "pshufhw", "pshuflw", "pshufw", "palignr", "pslldq", "psrldq", "pmovmskb"}) ||
      name.is_sized({"prol", "pror", "pshld", "pshrd", "align", "pmovm2"}) ||
      (name.begins({"pmov"}) && name.ends("2m")) ||
      name.begins({"mov",       "punpck",     "unpck",  "shuf",     "pextr",     "insert", "extract",
                   "broadcast", "pbroadcast", "blend",  "pblend",   "perm2",     "pmovzx", "pmovsx",
                   "kmov",      "kunpck",     "kshift", "compress", "pcompress", "expand", "pexpand"})) {
    return name.begins({"blendv", "pblendv", "movdir64b"}) ? Rule{} : replayed();
  }
  return {};
}

}  // namespace mylna::memcheck
