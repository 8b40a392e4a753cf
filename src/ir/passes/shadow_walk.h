#pragma once

#include "ir/region.h"

// Walks forward through a region for a pass that keeps a few places in shadow memory in mind. It follows the
// stack pointer, and forgets a place when its address or its contents may change.
namespace mylna::ir {

struct ShadowPlace {
  Value memory;
  std::int64_t size;
  Operation* source;

  std::int64_t end() const { return memory.number + size; }
};

class ShadowPlaces {
 public:
  ShadowPlace* begin() { return place_.data(); }
  ShadowPlace* end() { return place_.data() + count_; }
  bool empty() const { return count_ == 0; }

  void add(Operation& operation) {
    if (count_ < place_.size()) place_[count_++] = {operation.first, operation.second.number, &operation};
  }
  void clear() { count_ = 0; }
  void follow(const x86::Instruction& instruction);

 private:
  std::array<ShadowPlace, 24> place_;
  std::size_t count_ = 0;
};

// Whether shadow memory that was 0 may be something else afterwards.
bool may_soil_shadow(const Region& region, const Operation& operation);

inline bool is_guests_shadow(const Value& memory) {
  const auto is_guests = [](int number) { return number < x86::kGprCount || number == kNoRegister; };
  return memory.space == Space::kSegment && is_guests(memory.base) && is_guests(memory.index);
}

// Calls `visit(operation)` for each check and each fill with 0 that runs whenever its instruction does, and
// `between(instruction)` where an instruction runs.
template <class Visit, class Between>
void walk_shadow(Region& region, ShadowPlaces& places, Visit&& visit, Between&& between) {
  const auto walk = [&](const Code& code) {
    Label skipping_to = Label::kNone;
    bool is_tangled = false;
    region.for_each(code.operations, [&](Operation& operation) {
      const Target& target = region.target(operation.label);
      const Label rejoins = target.kind == Target::Kind::kInline ? operation.label : target.resume;
      const bool is_clean =
          operation.opcode == Opcode::kCheck || (operation.opcode == Opcode::kFill && operation.pattern == 0);
      if (is_clean && skipping_to == Label::kNone && !is_tangled && is_guests_shadow(operation.first))
        visit(operation);
      if (!is_clean && may_soil_shadow(region, operation)) places.clear();
      if (operation.opcode == Opcode::kLabel && operation.label == skipping_to) skipping_to = Label::kNone;
      if (!operation.branches() || rejoins == Label::kNone) return;
      is_tangled |= skipping_to != Label::kNone && skipping_to != rejoins;
      skipping_to = rejoins;
    });
  };
  for (const x86::Instruction& instruction : region.instructions()) {
    const Region::Node& node = region.node(instruction);
    if (node.is_join) places.clear();
    if (!node.before.operations.empty()) walk(node.before);
    if (!places.empty()) {
      between(instruction);
      places.follow(instruction);
    }
    if (!node.after.operations.empty()) walk(node.after);
  }
}

}  // namespace mylna::ir
