#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "options/environment.h"
#include "options/flag.h"

namespace mylna::options {

// Reads the flags of any of the programs. Letter case does not matter in a name, but does in a short form.
// A bad flag throws an Error that names it.
class FlagParser {
 public:
  using Arguments = std::span<const std::string>;

  explicit FlagParser(std::vector<FlagGroup> groups, const Environment& environment = Environment())
      : groups_(std::move(groups)), environment_(environment) {}

  static bool is_flag(std::string_view argument) { return argument.size() > 1 && argument[0] == '-'; }
  const Flag* find(std::string_view argument) const;  // or null

  // One argument, which holds its value.
  const Flag& apply(std::string_view argument) const;
  // Takes the first of `rest`, and the next too if that is the value that it needs.
  const Flag& read(Arguments& rest) const;
  // Returns the arguments that are not flags. None is after "--".
  std::vector<std::string> read_all(Arguments arguments) const;

 private:
  const Flag& require(std::string_view argument) const;

  std::vector<FlagGroup> groups_;
  Environment environment_;
};

}  // namespace mylna::options
