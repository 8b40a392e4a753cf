// Widens a check to cover a later one of the bytes next to it, while one comparison can still do it. Where
// the wider one fails, the code at its exit comes to the later access by itself.
//
//   check [rbx] 4; check [rbx+4] 4      becomes      check [rbx] 8

#include <algorithm>
#include <bit>

#include "ir/passes/passes.h"
#include "ir/passes/shadow_walk.h"

namespace mylna::ir {

void merge_checks(Region& region) {
  const auto is_narrow = [](const Operation& each) {
    return each.opcode == Opcode::kCheck && each.second.number < 8;
  };
  if (std::ranges::count_if(region.operations(), is_narrow) < 2) return;
  ShadowPlaces earlier;
  const auto visit = [&](Operation& operation) {
    // A store may be what makes the later bytes 0.
    if (operation.opcode != Opcode::kCheck || region.target(operation.label).kind != Target::Kind::kExit)
      return earlier.clear();
    const Value& memory = operation.first;
    const std::int64_t size = operation.second.number;
    if (size >= 8) return;
    for (ShadowPlace& place : earlier) {
      const bool precedes = memory.number + size == place.memory.number;
      if (!place.memory.has_registers_of(memory) || !(precedes || place.end() == memory.number) ||
          place.size + size > 8 || !std::has_single_bit<std::uint64_t>(place.size + size))
        continue;
      if (precedes) {
        place.memory.number -= size;
        place.source->first.number -= size;
      }
      place.source->second.number = place.size += size;
      operation.opcode = Opcode::kNothing;
      return;
    }
    earlier.add(operation);
  };
  // The bytes may well be undefined where the branch is taken.
  walk_shadow(region, earlier, visit, [&earlier](const x86::Instruction& instruction) {
    if (instruction.is_conditional_branch()) earlier.clear();
  });
}

}  // namespace mylna::ir
