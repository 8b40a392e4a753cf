#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace mylna::viewer {

// Where a file that a profile names lies now: at its path, or in one of the folders under any tail of that
// path, the longest first. Only regular files count.
std::optional<std::string> locate_file(std::string_view path, std::span<const std::string> folders);

// Reads each source file once.
class SourceFiles {
 public:
  using Lines = std::vector<std::string>;

  explicit SourceFiles(std::vector<std::string> folders) : folders_(std::move(folders)) {}

  // Null if the file is absent, unreadable, not text, or larger than 64 MiB.
  const Lines* lines(std::string_view path);
  // Without its indentation; empty if there is no such line.
  std::string_view line(std::string_view path, std::size_t number);

 private:
  std::vector<std::string> folders_;
  std::unordered_map<std::string, std::optional<Lines>> files_;
};

// Whether a path that the user typed names one of a profile's: one must be a tail of the other.
bool names_same_file(std::string_view typed, std::string_view recorded);

}  // namespace mylna::viewer
