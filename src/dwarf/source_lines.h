#pragma once

#include <string>

namespace mylna::dwarf {

// Empty unless the path leads to a regular file that has the line. A line is cut at 4,096 bytes.
std::string read_source_line(const std::string& path, int number);

}  // namespace mylna::dwarf
