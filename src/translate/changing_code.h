#pragma once

#include <optional>

#include "x86/instruction.h"

// Code on writable or shared pages can change without a system call. A block of it compares its bytes when
// it starts, so only its own stores can change it unseen. Each of those either ends the block, or is tested
// for an address just ahead and ends the block from then on.
namespace mylna::translate {

// The test covers 256 bytes, from where the widest store would touch the next instruction.
inline constexpr std::uint64_t kMaxChangeableBytes = 192;

bool stores(const x86::Instruction& instruction);
// Where the store goes, if that is a single operand that the test can compute.
std::optional<x86::Operand> testable_destination(const x86::Instruction& store);

// What the helper for a store that has failed the test is told.
struct PatchingStore {
  Address host_pc;
};

}  // namespace mylna::translate
