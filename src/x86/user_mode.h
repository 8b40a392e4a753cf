#pragma once

#include "base/address.h"
#include "x86/instruction.h"

// What the processor allows a program.
namespace mylna::x86 {

// With four levels of page tables. Any other address raises a protection fault, and no page fault.
constexpr bool is_canonical(Address address) { return (address + 128 * kTiB) >> 48 == 0; }

inline constexpr std::uint64_t kAlignmentCheckFlag = 1 << 18;

// The flags after a load of `wanted`, as by iret or sigreturn. The trap flag is kept apart.
constexpr std::uint64_t load_flags(std::uint64_t present, std::uint64_t wanted) {
  constexpr std::uint64_t kSettable = kArithmeticFlags | kDirection | kAlignmentCheckFlag;
  return (present & ~kSettable) | (wanted & kSettable);
}

}  // namespace mylna::x86
