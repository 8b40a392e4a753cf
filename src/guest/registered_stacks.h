#pragma once

#include <cstdint>

#include "base/address.h"

// The stacks whose bounds the program has declared. Thread-safe.
namespace mylna::guest {

std::uint64_t register_stack(Range range);
void change_registered_stack(std::uint64_t id, Range range);
void deregister_stack(std::uint64_t id);

enum class StackRelation : std::uint8_t { kUnknown, kSame, kDifferent };
// Touches no vector register.
StackRelation relate_stack_pointers(Address first, Address second);

}  // namespace mylna::guest
