#pragma once

#include <string_view>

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
};

inline Rule exact_rule(void (*apply)(Step&), int detail = 0) {
  return {apply, Rule::Precision::kExact, 0, static_cast<std::uint8_t>(detail)};
}

const Rule& rule_for(const x86::Instruction& instruction);

// What the precise version keeps for an instruction.
struct Plan {
  x86::Instruction instruction;
  const Rule* rule;
  x86::Replay replay;
  BlindLoad* blind_load;  // or null
};

// Each family of rules, in a file of its own. They give no `apply` for a stranger.
Rule integer_rule(ZydisMnemonic mnemonic, ZydisInstructionCategory category);
Rule bit_field_rule(ZydisMnemonic mnemonic);
Rule control_rule(ZydisMnemonic mnemonic, ZydisInstructionCategory category);
Rule state_image_rule(std::string_view name);
Rule bulk_rule(const x86::Instruction& instruction, std::string_view name);
Rule x87_rule(std::string_view name);
Rule movement_rule(std::string_view mnemonic);
Rule exact_lane_rule(std::string_view mnemonic);
Rule string_compare_rule(std::string_view mnemonic);
Rule cross_lane_rule(std::string_view mnemonic);
Rule approximate_lane_rule(std::string_view mnemonic);
void apply_default(Step& step);

// Whether its memory is more than one plain operand, so that no inline check can stand for it.
bool needs_helper(const x86::Instruction& instruction);

}  // namespace mylna::memcheck
