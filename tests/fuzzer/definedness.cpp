#include "definedness.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <set>

#include "exactness.h"

namespace mylna::fuzzer {
namespace {

using Bytes = std::span<std::uint8_t>;

template <class T>
Bytes bytes_of(T& object, std::size_t size = sizeof(T)) {
  return {reinterpret_cast<std::uint8_t*>(&object), size};
}

// All of the register that contains it.
Bytes place_of(ZydisRegister name, Registers& registers) {
  const int id = ZydisRegisterGetId(name);
  switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM: return registers.vector[id];
    case ZYDIS_REGCLASS_MASK: return bytes_of(registers.mask[id]);
    case ZYDIS_REGCLASS_MMX: return bytes_of(registers.x87[id], 8);
    case ZYDIS_REGCLASS_X87: return bytes_of(registers.x87[id], 10);
    case ZYDIS_REGCLASS_FLAGS: return bytes_of(registers.flags, 2);
    default: return gpr_number(name) == kNoRegister ? Bytes{} : bytes_of(registers.gpr[gpr_number(name)]);
  }
}

void scatter_bits(Bytes place, Random& random) {
  if (place.empty()) return;
  const int kind = random.below(6);
  // Low bytes matter to more instructions.
  const std::size_t start = random.below(std::min<std::size_t>(place.size(), 1U << random.below(8)));
  const std::size_t end = std::min(place.size(), start + (1U << random.below(4)));
  for (std::size_t byte = 0; byte < place.size(); ++byte) {
    switch (kind) {
      case 0: place[byte] = 0xFF; break;
      case 1: place[byte] = random.next(); break;
      case 2: place[byte] |= byte >= start ? 0xFF : 0; break;
      case 3: place[byte] |= byte >= start && byte < end ? 0xFF : 0; break;
      case 4: place[byte] |= random.one_in(8) ? 1U << random.below(8) : 0; break;
      default: place[byte] |= byte == start ? 1U << random.below(8) : 0; break;
    }
  }
}

void clear(Bytes place) { std::fill(place.begin(), place.end(), 0); }

// Undefined addresses, counts and masks of stores are errors.
void keep_defined(const Form& form, State& bits) {
  Registers& registers = bits.registers;
  for (int gpr = 0; gpr < 16; ++gpr) {
    if ((form.fixed_gprs >> gpr & 1) != 0 || gpr == kRsp) registers.gpr[gpr] = 0;
  }
  registers.flags &= kArithmeticFlags;
  const Decoded& first = form.parts[0];
  const bool gathers = !form.accesses.empty() && form.accesses[0].index_lane != 0;
  if (gathers) clear(registers.vector[form.accesses[0].index]);
  if (gathers || is_masked_store(first)) {
    const bool is_evex = first.raw.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    clear(place_of(is_evex ? first.raw.avx.mask.reg : first.operand[gathers ? 2 : 1].reg.value, registers));
  }
  for (int byte = 0; form.need == Form::Need::kFlagsImage && byte < 8; ++byte)
    bits.window[kStackTop + byte] &= kArithmeticFlags >> 8 * byte;
}

// Returns whether an operand that steers the others got undefined bits.
bool choose_undefined(const Form& form, const State& input, Random& random, State& bits) {
  const int rarity = 1 + random.below(3);
  const bool spares_controls = random.one_in(2);
  std::vector<Bytes> controls;
  auto access = form.accesses.begin();
  for (const Decoded& part : form.parts) {
    for (const ZydisDecodedOperand& operand : part.operands()) {
      std::vector<Bytes> places;
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        places = {place_of(operand.reg.value, bits.registers)};
      } else if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) {
        continue;
      } else if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        places = {place_of(operand.mem.base, bits.registers), place_of(operand.mem.index, bits.registers)};
      } else if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                 (gpr_number(operand.mem.base) == kRsp || form.need == Form::Need::kFrame)) {
        places = {Bytes(bits.window).subspan(kStackTop, 64)};
      } else {
        const std::int64_t offset =
            window_offset(form, *access, input.registers) - (access->is_spread ? 64 : 0);
        const int size = access->is_spread ? 136 : access->size;
        if (offset < kWindowSize)
          places = {Bytes(bits.window).subspan(offset, std::min<std::int64_t>(size, kWindowSize - offset))};
        ++access;
      }
      for (const Bytes place : places) {
        if (random.one_in(rarity)) scatter_bits(place, random);
        if (is_control(part, operand)) controls.push_back(place);
      }
    }
  }
  // Bystanders must keep their bits.
  if (random.one_in(4)) scatter_bits(bytes_of(bits.registers.gpr[random.below(16)]), random);
  if (random.one_in(4)) scatter_bits(bits.registers.vector[random.below(16)], random);
  if (random.one_in(4)) scatter_bits(bytes_of(bits.registers.flags, 2), random);
  if (spares_controls) std::for_each(controls.begin(), controls.end(), clear);
  keep_defined(form, bits);
  return std::any_of(controls.begin(), controls.end(), [](Bytes place) {
    return std::any_of(place.begin(), place.end(), [](std::uint8_t byte) { return byte != 0; });
  });
}

// Exception flags and the x87's rounding direction have no shadow, and dead stack is undefined by decree.
void ignore_untracked(const Form& form, const State& output, State& bits) {
  bits.registers.flags &= kArithmeticFlags & ~form.routine.undefined_flags;
  bits.registers.mxcsr = 0;
  bits.registers.x87_status &= 0x4500;
  if (form.routine.uses_stack)
    clear(Bytes(bits.window).first(output.registers.gpr[kRsp] - form.routine.arena->window()));
}

// The first rounds make the undefined bits all 0 and all 1.
void vary(const Form& form, int first_round, int rounds, Random& random, Verdict& verdict) {
  std::vector<std::size_t> undefined_words;
  const auto bits = verdict.input_bits.words();
  for (std::size_t word = 0; word < bits.size(); ++word) {
    if (bits[word] != 0) undefined_words.push_back(word);
  }
  for (int round = first_round; round < first_round + rounds; ++round) {
    State state = verdict.input;
    for (const std::size_t word : undefined_words) {
      const std::uint64_t other = round == 0 ? 0 : round == 1 ? ~0ULL : random.next();
      state.words()[word] = (state.words()[word] & ~bits[word]) | (other & bits[word]);
    }
    run(form.routine, state);
    // fptan and fsincos push nothing if their argument is out of range.
    constexpr std::uint64_t kStackDepth = 0x3800;
    if (state.registers.signal != 0 ||
        ((state.registers.x87_status ^ verdict.output.registers.x87_status) & kStackDepth) != 0)
      continue;
    for (std::size_t word = 0; word < bits.size(); ++word)
      verdict.changed.words()[word] |= state.words()[word] ^ verdict.output.words()[word];
  }
  ignore_untracked(form, verdict.output, verdict.changed);
}

// Describes the first word of `these` with bits that `those` lacks.
std::string first_excess(const State& these, const State& those, std::string_view meaning) {
  for (std::size_t word = 0; word < these.words().size(); ++word) {
    if (const std::uint64_t excess = these.words()[word] & ~those.words()[word]; excess != 0)
      return fmt::format("{}: {} {:#x}", meaning, name_of_word(word), excess);
  }
  return {};
}

void count_marks(const Decoded& part, Verdict& verdict) {
  const ZydisDecodedOperand& first = part.operand[0];
  // The flags count where they are the only result, and a general register is one element.
  const bool only_flags = (first.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0;
  const int width = std::clamp<int>(first.element_size, 8, 64);
  verdict.marked = verdict.needless = verdict.elements = verdict.idle = 0;
  for (std::size_t word = 0; word < verdict.changed.words().size(); ++word) {
    const std::uint64_t marked = verdict.output_bits.words()[word];
    const std::uint64_t changed = verdict.changed.words()[word];
    // Bits that only stay where they were say nothing of the rule.
    if (marked == 0 || (marked == verdict.input_bits.words()[word] && marked == changed) ||
        (8 * word == offsetof(Registers, flags) && !only_flags))
      continue;
    verdict.marked += std::popcount(marked);
    verdict.needless += std::popcount(marked & ~changed);
    const int step = 8 * word < offsetof(Registers, gpr) ? width : 64;
    for (int low = 0; low < 64; low += step) {
      const std::uint64_t element = ~0ULL >> (64 - step) << low;
      verdict.elements += (marked & element) != 0 ? 1 : 0;
      verdict.idle += (marked & element) != 0 && (changed & element) == 0 ? 1 : 0;
    }
  }
}

bool reads_a_register_twice(const Decoded& part) {
  std::set<ZydisRegister> seen;
  const auto operands = part.operands();
  return std::any_of(operands.begin(), operands.end(), [&seen](const ZydisDecodedOperand& each) {
    return each.type == ZYDIS_OPERAND_TYPE_REGISTER && (each.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 &&
           !seen.insert(each.reg.value).second;
  });
}

// Whether an element changes may depend on the values, as in a sum with a huge number. One that stays the
// same whatever they are is marked for bits that the instruction ignores.
void measure_precision(const Form& form, const Inputs& inputs, Random& random, Verdict& verdict) {
  count_marks(form.parts[0], verdict);
  for (int rounds = 8; verdict.idle != 0 && rounds <= 32; rounds *= 2) {
    vary(form, rounds, rounds, random, verdict);
    count_marks(form.parts[0], verdict);
  }
  if (reads_a_register_twice(form.parts[0])) return;  // then bits may cancel, which is another matter
  Verdict other = verdict;
  for (int round = 0; other.idle != 0 && round < 200; ++round) {
    inputs.choose(form, random, other.input);
    // The operands in memory stay where their undefined bits are.
    for (int gpr = 0; gpr < 16; ++gpr) {
      if ((form.fixed_gprs >> gpr & 1) != 0)
        other.input.registers.gpr[gpr] = verdict.input.registers.gpr[gpr];
    }
    other.output = other.input;
    run(form.routine, other.output);
    if (other.output.registers.signal == 0) vary(form, round % 3, 1, random, other);
    count_marks(form.parts[0], other);
  }
  verdict.ignored = other.idle;
}

}  // namespace

std::optional<Verdict> check_definedness(const Form& form, const State& input, Random& random,
                                         Scrutiny scrutiny) {
  Verdict verdict{.input = input, .output = input};
  const bool steered_blindly = choose_undefined(form, input, random, verdict.input_bits);
  Shadow shadow{verdict.input_bits, scrutiny.origins};
  run(form.routine, verdict.output, &shadow);
  verdict.output_bits = shadow.bits;
  if (verdict.output.registers.signal != 0) return std::nullopt;
  ignore_untracked(form, verdict.output, verdict.output_bits);

  constexpr int kRounds = 6;
  vary(form, 0, kRounds, random, verdict);
  if (!steered_blindly && form.parts.size() == 1 && must_be_exact(form.parts[0])) {
    State marked = verdict.output_bits;
    marked.registers.flags = 0;  // that a wide result is zero is too rare to be met
    if (!first_excess(marked, verdict.changed, {}).empty()) vary(form, kRounds, 200, random, verdict);
    verdict.failure = first_excess(marked, verdict.changed, "marked undefined but never changes");
  }
  if (scrutiny.inputs != nullptr) measure_precision(form, *scrutiny.inputs, random, verdict);
  if (!shadow.failure.empty()) verdict.failure = shadow.failure;
  if (std::string missed =
          first_excess(verdict.changed, verdict.output_bits, "changes but is marked defined");
      !missed.empty())
    verdict.failure = std::move(missed);
  return verdict;
}

}  // namespace mylna::fuzzer
