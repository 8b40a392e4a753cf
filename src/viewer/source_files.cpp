#include "viewer/source_files.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/address.h"
#include "base/error.h"
#include "base/text.h"

namespace mylna::viewer {
namespace {

bool is_regular(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::optional<SourceFiles::Lines> read_lines(const std::string& path) {
  try {
    const std::string text = read_text_file(path, "source file", 64 * kMiB);
    const std::vector<std::string_view> lines = split_lines(text);
    return SourceFiles::Lines(lines.begin(), lines.end());
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::string> locate_file(std::string_view path, std::span<const std::string> folders) {
  if (std::string whole(path); is_regular(whole)) return whole;
  for (std::string_view tail = path;; tail.remove_prefix(tail.find('/') + 1)) {
    for (const std::string& folder : folders) {
      if (std::string candidate = folder + "/" + std::string(tail); is_regular(candidate)) return candidate;
    }
    if (tail.find('/') == std::string_view::npos) return std::nullopt;
  }
}

const SourceFiles::Lines* SourceFiles::lines(std::string_view path) {
  const auto [entry, added] = files_.try_emplace(std::string(path));
  if (added) {
    if (const auto found = locate_file(path, folders_)) entry->second = read_lines(*found);
  }
  return entry->second ? &*entry->second : nullptr;
}

std::string_view SourceFiles::line(std::string_view path, std::size_t number) {
  const Lines* all = number == 0 ? nullptr : lines(path);
  return all == nullptr || number > all->size() ? "" : trim((*all)[number - 1]);
}

bool names_same_file(std::string_view typed, std::string_view recorded) {
  const auto normal = [](std::string_view path) {
    return (std::filesystem::path("/") / path).lexically_normal().string();
  };
  const std::string a = normal(typed);
  const std::string b = normal(recorded);
  return a.ends_with(b) || b.ends_with(a);
}

}  // namespace mylna::viewer
