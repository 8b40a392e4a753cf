#pragma once

#include "tools/memcheck/rules/bit_rules.h"
#include "tools/memcheck/rules/plan.h"

// Which bytes of a result are undefined because what selects them is: an index, a count or a mask. Only the
// bits that the instruction looks at count. These need no thread, so they can be tested on any processor.
namespace mylna::memcheck {

// How an instruction reads its control operand. It is the detail of a replayed rule.
enum Selector : std::uint8_t {
  kSignBit,
  kOneCount,     // the low 64 bits shift all elements; from the element's width on, all counts are alike
  kCounts,       // the same for each element
  kWrapCounts,   // modulo the element's width
  kBitOffsets,   // modulo 64
  kByteIndices,  // within 16 bytes, unless the sign bit clears the byte
  kNearIndices,  // within 16 bytes
  kIndices,      // within the vector
  kPairIndices,  // within two vectors
};

guest::VectorBytes blurred_by_control(const x86::Instruction& instruction, const Rule& rule,
                                      const guest::VectorBytes& value, const guest::VectorBytes& undefined);

// For an instruction that only moves bits, into a vector register.
guest::VectorBytes blurred_by_write_mask(const x86::Instruction& instruction, Shadowed mask);

}  // namespace mylna::memcheck
