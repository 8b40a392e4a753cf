#pragma once

#include "guest/address_space.h"
#include "guest/memory.h"
#include "x86/instruction.h"

namespace mylna::guest {

// Decodes the guest's instruction at `pc`, reading no further than the mapped memory goes.
inline bool fetch(const AddressSpace& space, Address pc, x86::Instruction& instruction) {
  const Address end =
      readable_end({pc, space.first_without(Range::sized(pc, x86::kMaxInstructionLength), PROT_READ)});
  return x86::decode({pointer_to(pc), end - pc}, pc, instruction);
}

}  // namespace mylna::guest
