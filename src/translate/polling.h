#pragma once

#include <optional>
#include <span>

#include "x86/instruction.h"

namespace mylna::translate {

// A loop without side exits that writes its way through memory by words or more ends within the time that a
// `rep movs` of that memory would take, give or take its body. A poll would slow it by up to a third: the
// load keeps being mistaken for one from the addresses that the loop has just stored to.
// A loop that goes on until a variable changes is none: without its signal it would overrun the memory.
bool is_sweep(std::span<const x86::Instruction> block);

// Whether a thread could pass through the block again and again without meeting a poll elsewhere.
// `last_target` overrides where its last instruction leads.
bool may_repeat(std::span<const x86::Instruction> block, std::optional<Address> last_target);

}  // namespace mylna::translate
