#include "dwarf/source_lines.h"

#include <array>
#include <fstream>
#include <limits>

#include "debuginfo/elf_image.h"

namespace mylna::dwarf {

std::vector<std::string> read_source_lines(const std::string& path, int first, int count) {
  constexpr std::uint64_t kLargestSource = 256 * kMiB;
  std::vector<std::string> lines(count);
  const auto stamp = debuginfo::FileStamp::of(path);
  if (!stamp || stamp->size == 0 || stamp->size > kLargestSource) return lines;
  std::ifstream file(path);
  std::array<char, 4097> line{};
  for (std::int64_t number = 1; number - first < count && file; ++number) {
    // On an empty line, get() would fail the stream.
    if (number >= first && file.peek() != '\n' && file.get(line.data(), line.size()))
      lines[number - first] = line.data();
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return lines;
}

}  // namespace mylna::dwarf
