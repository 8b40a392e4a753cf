#include "os/confinement/seccomp_filter.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

namespace mylna::os {
namespace {

constexpr sock_filter kAllowCall = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

std::uint32_t compute_in_filter(unsigned operation, std::uint32_t a, std::uint32_t operand) {
  switch (operation) {
    case BPF_ADD: return a + operand;
    case BPF_SUB: return a - operand;
    case BPF_MUL: return a * operand;
    case BPF_DIV: return a / operand;
    case BPF_AND: return a & operand;
    case BPF_OR: return a | operand;
    case BPF_XOR: return a ^ operand;
    case BPF_LSH: return a << (operand & 31);
    case BPF_RSH: return a >> (operand & 31);
    default: return -a;
  }
}

std::uint32_t distance_of_jump(const sock_filter& jump, std::uint32_t a, std::uint32_t operand) {
  switch (BPF_OP(jump.code)) {
    case BPF_JEQ: return a == operand ? jump.jt : jump.jf;
    case BPF_JGT: return a > operand ? jump.jt : jump.jf;
    case BPF_JGE: return a >= operand ? jump.jt : jump.jf;
    case BPF_JSET: return (a & operand) != 0 ? jump.jt : jump.jf;
    default: return jump.k;
  }
}

bool returns_through_kernel(const sock_filter& instruction) {
  const std::uint32_t action = instruction.k & SECCOMP_RET_ACTION_FULL;
  return instruction.code == (BPF_RET | BPF_K) &&
         (action == SECCOMP_RET_USER_NOTIF || action == SECCOMP_RET_TRACE || action == SECCOMP_RET_LOG);
}

void allow_calls_from(Range range, SeccompFilter& filter) {
  constexpr std::uint32_t kLow = offsetof(seccomp_data, instruction_pointer), kHigh = kLow + 4;
  for (Address start = range.start; start < range.end; start = align_up(start + 1, 4 * kGiB)) {
    const Address last = std::min(range.end, align_up(start + 1, 4 * kGiB)) - 1;
    filter.insert(filter.end(),
                  {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, kHigh),
                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(start >> 32), 0, 4),
                   BPF_STMT(BPF_LD | BPF_W | BPF_ABS, kLow),
                   BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, static_cast<std::uint32_t>(start), 0, 2),
                   BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, static_cast<std::uint32_t>(last), 1, 0), kAllowCall});
  }
}

}  // namespace

std::uint32_t run_filter(const SeccompFilter& filter, const seccomp_data& data) {
  std::uint32_t a = 0, x = 0;
  std::array<std::uint32_t, BPF_MEMWORDS> memory{};
  for (std::size_t next = 0;;) {
    const sock_filter& step = filter[next++];
    const std::uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
    const auto loaded = [&]() -> std::uint32_t {
      if (BPF_MODE(step.code) == BPF_MEM) return memory[step.k];
      std::uint32_t word = BPF_MODE(step.code) == BPF_LEN ? sizeof data : step.k;
      if (BPF_MODE(step.code) == BPF_ABS)
        std::memcpy(&word, pointer_to(address_of(&data) + step.k), sizeof word);
      return word;
    };
    switch (BPF_CLASS(step.code)) {
      case BPF_LD: a = loaded(); break;
      case BPF_LDX: x = loaded(); break;
      case BPF_ST: memory[step.k] = a; break;
      case BPF_STX: memory[step.k] = x; break;
      case BPF_ALU:
        if (BPF_OP(step.code) == BPF_DIV && operand == 0) return 0;
        a = compute_in_filter(BPF_OP(step.code), a, operand);
        break;
      case BPF_JMP: next += distance_of_jump(step, a, operand); break;
      case BPF_RET: return BPF_RVAL(step.code) == BPF_A ? a : step.k;
      default: BPF_MISCOP(step.code) == BPF_TAX ? x = a : a = x;
    }
  }
}

bool is_stricter(std::uint32_t result, std::uint32_t other) {
  return static_cast<std::int32_t>(result & SECCOMP_RET_ACTION_FULL) <
         static_cast<std::int32_t>(other & SECCOMP_RET_ACTION_FULL);
}

SeccompFilter part_for_kernel(const SeccompFilter& filter, std::span<const Range> exempt) {
  SeccompFilter part;
  if (std::any_of(filter.begin(), filter.end(), returns_through_kernel)) {
    for (const Range range : exempt) allow_calls_from(range, part);
    part.push_back(BPF_STMT(BPF_LD | BPF_IMM, 0));
    if (part.size() + filter.size() > BPF_MAXINSNS) part.clear();
  }
  for (const sock_filter& instruction : filter) {
    const bool returns = instruction.code == (BPF_RET | BPF_K) || instruction.code == (BPF_RET | BPF_A);
    part.push_back(returns && !returns_through_kernel(instruction) ? kAllowCall : instruction);
  }
  return part;
}

SeccompFilter refusing_part(const SeccompFilter& filter) {
  SeccompFilter part = filter;
  std::replace_if(part.begin(), part.end(), returns_through_kernel, kAllowCall);
  return part;
}

}  // namespace mylna::os
