#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "options/environment.h"

namespace mylna::options {

// An output file's name, in which %p is the process id, %n a sequence number and %% a percent sign.
class FilePattern {
 public:
  FilePattern() = default;
  explicit FilePattern(std::string text) : text_(std::move(text)) {}

  // Checks what the user wrote, and fills in each %q{VARIABLE}. Throws Error.
  static FilePattern parse(std::string_view text, const Environment& environment);

  // Ties a relative name to `directory`, since the guest may leave it before the file is written.
  void anchor(std::string_view directory);

  // Each call that meets a %n takes the next number.
  std::string expand(int pid) const;

  // What all its expansions start with.
  std::string fixed_start() const;

  bool empty() const { return text_.empty(); }
  bool names_process() const { return holds('p'); }
  bool is_numbered() const { return holds('n'); }

 private:
  bool holds(char letter) const;

  std::string text_;
};

}  // namespace mylna::options
