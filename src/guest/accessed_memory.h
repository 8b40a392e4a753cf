#pragma once

#include <array>

#include "guest/thread.h"
#include "x86/accesses.h"

// The bytes that an access is about to touch, for a thread that stands before its instruction.
// Nothing here uses a library.
namespace mylna::guest {

// Of the operand, or of the first repetition. A gather's indexes are left out.
Address start_of(const Thread& thread, const x86::Instruction& instruction, const x86::Access& access);

// In the order of the elements; neighbours are joined. A comparison stops where the instruction will.
class AccessedRanges {
 public:
  AccessedRanges(Thread& thread, const x86::Instruction& instruction, const x86::Access& access);

  const Range* begin() const { return range_.data(); }
  const Range* end() const { return range_.data() + count_; }

 private:
  void add(Range range);
  void add_gathered(Thread& thread, const x86::Instruction& instruction, const x86::Operand& memory);

  std::array<Range, 32> range_;
  std::size_t count_ = 0;
};

}  // namespace mylna::guest
