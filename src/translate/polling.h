#pragma once

#include <span>

#include "x86/instruction.h"

namespace mylna::translate {

// Whether a thread could pass through the block again and again without meeting a poll elsewhere.
bool must_poll(std::span<const x86::Instruction> block);

}  // namespace mylna::translate
