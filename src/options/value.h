#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "options/options.h"

namespace mylna::options {

// The text behind an option's equals sign. Each reading throws an Error that says what was expected.
struct Value {
  static constexpr std::uint64_t kNoLimit = std::numeric_limits<std::int64_t>::max();

  std::string_view text;
  std::string_view words;   // the row's alternatives, as in "no|yes|all"
  std::string_view suffix;  // the digits of --separate-recs10=f
  const Environment* environment = nullptr;
  bool left_out = false;  // and the text is "yes"

  bool is(std::string_view word) const;
  bool yes() const;
  unsigned word_index() const;
  // A list of words with commas, "all" or "none": bit N stands for word N.
  unsigned word_bits() const;
  std::uint64_t number(std::uint64_t lowest = 0, std::uint64_t highest = kNoLimit) const;
  int integer(int lowest = 0) const;
  std::uint64_t bytes(std::uint64_t lowest = 0) const;  // takes K, M and G
  std::uint64_t hex(std::uint64_t highest = ~0ULL) const;
  double real(double highest) const;
  double seconds() const;  // takes ms, s, m and h
  std::string string() const;
  std::vector<std::string> list() const;
  std::string path() const;
  FilePattern file() const;
  Destination to_fd() const;
  Destination to_file() const;
  Destination to_socket() const;
  CacheShape cache() const;
  FunctionDepth function_depth() const;
  std::vector<Value> parts(char separator) const;

  template <class Enum>
  Enum choice() const {
    return static_cast<Enum>(word_index());
  }
};

}  // namespace mylna::options
