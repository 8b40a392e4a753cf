#pragma once

#include <optional>
#include <span>

#include "x86/instruction.h"

namespace mylna::translate {

// Whether a thread could pass through the block again and again without meeting a poll elsewhere.
// `last_target` overrides where its last instruction leads.
bool must_poll(std::span<const x86::Instruction> block, std::optional<Address> last_target);

}  // namespace mylna::translate
