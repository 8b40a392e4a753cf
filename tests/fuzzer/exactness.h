#pragma once

#include "catalog.h"

// What is expected of Memcheck's rules, stated apart from them.
namespace mylna::fuzzer {

// Whether it only moves, masks or shuffles bits.
bool must_be_exact(const Decoded& instruction);

// Whether the operand says where the bits of the others go. No rule need be exact while it is undefined.
bool is_control(const Decoded& instruction, const ZydisDecodedOperand& operand);

}  // namespace mylna::fuzzer
