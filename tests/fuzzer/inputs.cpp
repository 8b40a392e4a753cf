#include "inputs.h"

#include <bit>
#include <cstring>
#include <stdexcept>

namespace mylna::fuzzer {
namespace {

constexpr int kKindsOfWord = 9;

// Uniform bits seldom compare equal, overflow by one or make a modest number.
std::uint64_t word_of_kind(int kind, Random& random) {
  constexpr std::array<std::uint8_t, 8> kEdgeBytes{0, 0, 0xFF, 0xFF, 0x7F, 0x80, 1, 'a'};
  const auto modest = [&random] { return (random.below(4001) - 2000) / 8.0; };
  const auto modest_float = [&] {
    return std::uint64_t{std::bit_cast<std::uint32_t>(static_cast<float>(modest()))};
  };
  std::uint64_t word = 0;
  switch (kind) {
    case 0: return random.below(70);
    case 1: return random.below(5) - 2;
    case 2: return (1ULL << random.below(64)) - random.below(2);
    case 3: return std::bit_cast<std::uint64_t>(modest());
    case 4: word = modest_float(); return word << 32 | modest_float();
    case 5:
      for (int byte = 0; byte < 8; ++byte) word = word << 8 | random.pick(kEdgeBytes);
      return word;
    case 6: return random.next() & 0x0000001F0000001F;
    default: return random.next();
  }
}

int choose_offset(const Access& access, Random& random) {
  if (access.is_spread) return kDataStart + 96 + 8 * random.below(8);
  if (!access.is_atomic && random.one_in(40)) return kWindowSize - random.below(access.size);
  const int offset = kDataStart + 64 + random.below(128);
  return access.is_atomic || !random.one_in(12)
             ? offset & -static_cast<int>(std::bit_ceil<unsigned>(access.size))
             : offset;
}

void aim(const Form& form, const Access& access, Random& random, Registers& registers) {
  const std::int64_t wanted =
      static_cast<std::int64_t>(form.routine.arena->window()) + choose_offset(access, random) - access.offset;
  const auto set = [&](int gpr, std::int64_t value) {
    registers.gpr[gpr] = access.address32 ? static_cast<std::uint32_t>(value) | random.next() << 32 : value;
  };
  const bool has_index = access.index != kNoRegister && access.index_lane == 0;
  for (int byte = 0; access.index_lane != 0 && byte < 64; byte += access.index_lane) {
    const std::int64_t index = random.below(15) - 7;
    std::memcpy(&registers.vector[access.index][byte], &index, access.index_lane);
  }
  if (access.base == kRsp) {
    if (has_index) set(access.index, random.below(3));
  } else if (!has_index) {
    if (access.base != kNoRegister) set(access.base, wanted);
  } else if (access.base == kNoRegister || access.base == access.index) {
    set(access.index, wanted / (access.scale + (access.base == access.index ? 1 : 0)));
  } else {
    set(access.base, static_cast<std::int64_t>(wanted - registers.gpr[access.index] * access.scale));
  }
}

void satisfy_need(const Form& form, Random& random, State& state) {
  Registers& registers = state.registers;
  switch (form.need) {
    case Form::Need::kCount: registers.gpr[kRcx] = random.below(9); break;
    case Form::Need::kBitOffset: registers.gpr[form.needed_gpr] = random.below(800) - 400; break;
    case Form::Need::kTableIndex: registers.gpr[kRax] &= ~0xC0ULL; break;
    case Form::Need::kFrame: registers.gpr[kRbp] = registers.gpr[kRsp] + 32 + 8 * random.below(4); break;
    case Form::Need::kFlagsImage: {
      const std::uint64_t flags = random.next() & kArithmeticFlags;
      std::memcpy(&state.window[kStackTop], &flags, sizeof flags);
      break;
    }
    case Form::Need::kTarget: {
      const std::int64_t offset =
          form.accesses.empty() ? kStackTop : window_offset(form, form.accesses[0], registers);
      if (form.needed_gpr != kNoRegister) registers.gpr[form.needed_gpr] = form.branch_target;
      if (offset <= kWindowSize - 8) std::memcpy(&state.window[offset], &form.branch_target, 8);
      break;
    }
    default: break;
  }
}

}  // namespace

Inputs::Inputs(std::uint64_t seed) : pool_(1 << 15) {
  Random random(seed);
  int kind = 0;
  for (std::uint64_t& word : pool_) {
    if (random.one_in(3)) kind = random.below(kKindsOfWord);
    word = word_of_kind(kind, random);
  }
}

void Inputs::choose(const Form& form, Random& random, State& state) const {
  std::memcpy(&state, &pool_[random.below(pool_.size() - state.words().size())], sizeof state);
  Registers& registers = state.registers;
  registers.gpr[kRsp] = form.routine.arena->window() + kStackTop;
  registers.flags = random.next() & kArithmeticFlags;
  // Any rounding, with or without denormals, and seldom with exceptions that trap.
  registers.mxcsr = (random.next() & 0xE040) | (random.one_in(50) ? 0 : 0x1F80);
  registers.x87_control = (random.next() & 0xE00) | 0x7F;
  registers.x87_status = registers.signal = registers.signal_code = 0;
  registers.fault_address = registers.fault_pc = 0;
  for (auto& [mantissa, exponent] : registers.x87) {
    if (form.routine.unit != FloatUnit::kX87 || random.one_in(5)) continue;
    mantissa |= 1ULL << 63;
    exponent = 0x3FF8 + random.below(24);
    exponent |= random.next() & 0x8000;
  }
  for (const Access& access : form.accesses) aim(form, access, random, registers);
  for (const Access& access : form.accesses) {
    if (const std::int64_t offset = window_offset(form, access, registers);
        offset < 0 || offset > kWindowSize + 8)
      throw std::logic_error("an operand would miss the window: " + form.text());
  }
  satisfy_need(form, random, state);
}

std::int64_t window_offset(const Form& form, const Access& access, const Registers& registers) {
  std::uint64_t address = access.offset;
  if (access.base != kNoRegister) address += registers.gpr[access.base];
  if (access.index != kNoRegister && access.index_lane == 0)
    address += registers.gpr[access.index] * access.scale;
  if (access.address32) address = static_cast<std::uint32_t>(address);
  return static_cast<std::int64_t>(address - form.routine.arena->window());
}

}  // namespace mylna::fuzzer
