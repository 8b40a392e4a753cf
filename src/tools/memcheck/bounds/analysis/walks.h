#pragma once

#include <functional>

#include "tools/memcheck/bounds/analysis/function_code.h"

namespace mylna::memcheck::bounds {

// A general register, or a slot of an unoptimised function's frame that nothing else can reach.
struct Location {
  bool is_slot = false;
  x86::Gpr gpr = x86::kRax;
  std::int32_t offset = 0;  // from rbp
  std::uint8_t size = 8;

  bool operator==(const Location&) const = default;
};

// An access in a loop whose address is values that the loop leaves alone, plus multiples of values that it
// only adds constants to. From the loop's entry to its exit, a correct program keeps it in one object.
struct Walk {
  Address pc;
  Address nest;                   // names the outermost loop that it is in
  std::vector<Address> entries;   // the last instruction of each way into the loop
  std::vector<Location> anchors;  // one of which may hold a pointer into the object, all through the loop
  bool loop_calls;
  bool uses_slots;
};

using SlotTest = std::function<bool(const Location&)>;

// The frame's offsets whose address the function takes, in order.
std::vector<std::int64_t> exposed_offsets(const FunctionCode& function);
// `is_private` tells the slots that count as registers.
std::vector<Walk> find_walks(const FunctionCode& function, const CheckedModule& module,
                             const SlotTest& is_private);

}  // namespace mylna::memcheck::bounds
