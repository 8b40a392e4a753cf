#pragma once

#include "base/image_pointer.h"
#include "guest/vector_state.h"
#include "x86/replay.h"

namespace mylna::memcheck {

class Step;
struct BlindLoad;

using x86::ReplayFile;

// How definedness passes through one class of instruction.
struct Rule {
  enum class Precision : std::uint8_t {
    kDefault,  // any undefined input makes all outputs undefined
    kLanes,    // the same within each element; the natural rule for floating point
    kExact,    // bit by bit, as far as the docs say
  };
  enum class Control : std::uint8_t { kNone, kLast, kFirstSource, kDestination };

  void (*apply)(Step&) = nullptr;
  Precision precision = Precision::kDefault;
  std::uint8_t element = 0;  // in bytes
  std::uint8_t detail = 0;   // the rule's own
  bool replays = false;
  Control control = Control::kNone;  // the operand of a replayed instruction that keeps its real value

  constexpr Rule with(int own_detail) const {
    Rule rule = *this;
    rule.detail = static_cast<std::uint8_t>(own_detail);
    return rule;
  }
};

// See table.h.
const Rule& rule_for(const x86::Instruction& instruction);

// What the precise version keeps for an instruction.
struct Plan {
  x86::Instruction instruction;
  ImagePointer<const Rule> rule;
  x86::Replay replay;
  BlindLoad* blind_load;  // or null

  static constexpr bool kIsStorable = true;
};

void apply_default(Step& step);

// Whether its rule may run it on values of its own: to move undefined bits, or to try both choices of a mask.
bool needs_replay(const x86::Instruction& instruction);

// Whether its memory is more than one plain operand, so that no inline check can stand for it.
bool needs_helper(const x86::Instruction& instruction);

}  // namespace mylna::memcheck
