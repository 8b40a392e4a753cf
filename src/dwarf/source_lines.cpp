#include "dwarf/source_lines.h"

#include <array>
#include <fstream>
#include <limits>

#include "debuginfo/elf_image.h"

namespace mylna::dwarf {

std::string read_source_line(const std::string& path, int number) {
  constexpr std::uint64_t kLargestSource = 256 * kMiB;
  const auto stamp = debuginfo::FileStamp::of(path);
  if (number <= 0 || !stamp || stamp->size == 0 || stamp->size > kLargestSource) return {};
  std::ifstream file(path);
  while (--number > 0 && file) file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  std::array<char, 4097> line{};
  file.get(line.data(), line.size());
  return line.data();
}

}  // namespace mylna::dwarf
