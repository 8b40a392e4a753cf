#pragma once

#include <string>
#include <vector>

namespace mylna::dwarf {

// Each is empty unless the path leads to a regular file that has that line. A line is cut at 4,096 bytes.
std::vector<std::string> read_source_lines(const std::string& path, int first, int count);

}  // namespace mylna::dwarf
