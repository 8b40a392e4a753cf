#pragma once

#include <string>

#include "tools/memcheck/bounds/objects/objects.h"

namespace mylna::memcheck::bounds {

// "`char name[16]`, declared at parse.c:12"
std::string name_variable(const debuginfo::Variable& variable);

// The line of a report for an address that a run of accesses has come to from the object, or in a dead one.
std::string describe_stray(const Object& object, Address address);

}  // namespace mylna::memcheck::bounds
