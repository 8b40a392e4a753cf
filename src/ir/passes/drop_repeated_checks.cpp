// Drops a check, or a fill with 0, of shadow that an earlier one has left 0.
//
//   check [rbx] 8; check [rbx+4] 4      becomes      check [rbx] 8

#include <algorithm>

#include "ir/passes/passes.h"
#include "ir/passes/shadow_walk.h"

namespace mylna::ir {

void drop_repeated_checks(Region& region) {
  const auto cleans = [](const Operation& each) {
    return each.opcode == Opcode::kCheck || (each.opcode == Opcode::kFill && each.pattern == 0);
  };
  if (std::ranges::count_if(region.operations(), cleans) < 2) return;
  ShadowPlaces clean;
  const auto visit = [&clean](Operation& operation) {
    const Value& memory = operation.first;
    const bool is_known = std::any_of(clean.begin(), clean.end(), [&](const ShadowPlace& known) {
      return known.memory.has_registers_of(memory) && memory.number >= known.memory.number &&
             memory.number + operation.second.number <= known.end();
    });
    is_known ? void(operation.opcode = Opcode::kNothing) : clean.add(operation);
  };
  walk_shadow(region, clean, visit, [](const x86::Instruction&) {});
}

}  // namespace mylna::ir
