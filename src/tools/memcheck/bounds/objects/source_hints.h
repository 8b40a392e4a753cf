#pragma once

#include <functional>
#include <string_view>

#include "debuginfo/variables.h"

// What a line of C or C++ says about a variable, where the code alone could mean two.
namespace mylna::memcheck::bounds {

// Whether the lines use the variable, in such a way that no temporary can have its place meanwhile.
// `running(n)` names the function that line n is really calling; it is empty for none, or the C library's.
bool shows_alive(const debuginfo::SourceText& source, std::string_view name,
                 const std::function<std::string(std::size_t)>& running);
// Whether the nearby lines may pick an element of either, as `i < 8 ? first[i] : second[i - 8]` does.
bool may_choose_between(const debuginfo::SourceText& source, std::string_view first, std::string_view second);

// Whether the instruction's own line has `name[` or `name.`
bool selects_from(const debuginfo::SourceText& source, std::string_view name);
// Whether its column is that of the name, or that of an assignment to something that has the name.
bool points_at(const debuginfo::SourceText& source, std::string_view name);
// Whether the line may reach into `name` from a base that lies elsewhere, as `(name + 8)[i]` and `name[i +
// 8]` do.
bool may_shift_base(const debuginfo::SourceText& source, std::string_view name);

}  // namespace mylna::memcheck::bounds
