#pragma once

#include <string>

namespace mylna::memcheck {

// CPython cuts small objects out of arenas of its own, inside which no error can be seen. For a program that
// is or embeds CPython, this is the variable that makes it call malloc; otherwise it is null.
const char* python_allocator_variable(const std::string& executable);

}  // namespace mylna::memcheck
