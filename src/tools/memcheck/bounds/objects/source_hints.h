#pragma once

#include <string_view>

#include "debuginfo/variables.h"

// What a line of C or C++ says about a variable, where the code alone could mean two.
namespace mylna::memcheck::bounds {

// Whether the lines use the variable, in such a way that no temporary can have its place meanwhile.
bool shows_alive(const debuginfo::SourceText& source, std::string_view name);

// Whether the instruction's own line has `name[` or `name.`
bool selects_from(const debuginfo::SourceText& source, std::string_view name);
// Whether its column is that of the name, or that of an assignment to something that has the name.
bool points_at(const debuginfo::SourceText& source, std::string_view name);
// Whether the line may reach into `name` from a base that lies elsewhere, as `(name + 8)[i]` and `name[i +
// 8]` do.
bool may_shift_base(const debuginfo::SourceText& source, std::string_view name);

}  // namespace mylna::memcheck::bounds
