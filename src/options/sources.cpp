#include "options/sources.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/address.h"
#include "base/text.h"

namespace mylna::options {
namespace {

constexpr std::size_t kMaxOptionFileSize = kMiB;

void add_file(const std::string& path, std::vector<Argument>& arguments) {
  const std::string text = read_text_file(path, "option file", kMaxOptionFileSize);
  unsigned number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    for (std::string& word : split_words(line)) {
      arguments.push_back({std::move(word), fmt::format("{}:{}", path, number)});
    }
  }
}

bool is_readable_file(const std::string& path, struct stat& status) {
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), R_OK) == 0;
}

}  // namespace

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  for (line = trim(line); !line.empty() && line[0] != '#'; line = trim(line)) {
    std::string& word = words.emplace_back();
    while (!trim(line.substr(0, 1)).empty()) {
      const bool quote = line[0] == '"' || line[0] == '\'';
      const std::size_t closing = quote ? line.find(line[0], 1) : std::string_view::npos;
      if (closing == std::string_view::npos) {
        word += line[0];
        line.remove_prefix(1);
      } else {
        word += line.substr(1, closing - 1);
        line.remove_prefix(closing + 1);
      }
    }
  }
  return words;
}

std::vector<Argument> standing_arguments(const Environment& environment, const std::string& directory) {
  std::vector<Argument> arguments;
  struct stat home_file {};
  if (const auto home = environment.get("HOME")) {
    const std::string path = std::string(*home) + "/.valgrindrc";
    if (is_readable_file(path, home_file)) add_file(path, arguments);
  }
  for (const std::string_view line : split_lines(environment.get("VALGRIND_OPTS").value_or(""))) {
    for (std::string& word : split_words(line)) arguments.push_back({std::move(word), "VALGRIND_OPTS"});
  }
  const std::string path = directory + "/.valgrindrc";
  struct stat file {};
  if (directory.empty() || !is_readable_file(path, file)) return arguments;
  if (file.st_dev == home_file.st_dev && file.st_ino == home_file.st_ino) return arguments;
  // Options name files to overwrite, so a file that someone else could have written is not obeyed.
  if (file.st_uid == geteuid() && (file.st_mode & S_IWOTH) == 0) {
    add_file(path, arguments);
  } else {
    fmt::print(stderr, "mylna: ignoring {}: it is world-writable or belongs to another user\n", path);
  }
  return arguments;
}

}  // namespace mylna::options
