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

  bool empty() const { return text_.empty(); }
  bool names_process() const;  // whether it holds a %p

 private:
  std::string text_;
};

}  // namespace mylna::options
