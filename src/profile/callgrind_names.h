#pragma once

// How Callgrind's format, which knows only functions, carries inlined ones: see docs/formats.md.

#include <string>
#include <vector>

#include "profile/profile.h"

namespace mylna::profile {

// The name that each function has in a file, by FunctionId. A name stays the same as the profile grows.
std::vector<std::string> callgrind_names(const Profile& profile);

// Gives the functions that were read under such names their own name and their host.
void recognise_inlined_functions(Profile& profile);

// "fib" for "fib'2".
std::string_view without_recursion_level(std::string_view name);

}  // namespace mylna::profile
