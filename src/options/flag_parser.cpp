#include "options/flag_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace mylna::options {
namespace {

std::string_view name_in(std::string_view argument) { return argument.substr(0, argument.find('=')); }

bool has_name(const Flag& flag, std::string_view name) {
  if (!flag.is_numbered()) return equal_ignoring_case(flag.name(), name);
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem.size() < name.size() && equal_ignoring_case(flag.name(), stem);
}

// A value that is needed may follow at once, as in -Isrc.
bool is_short_form(const Flag& flag, std::string_view argument) {
  return !flag.short_name().empty() && argument.starts_with(flag.short_name()) &&
         (flag.needs_value() || name_in(argument) == flag.short_name());
}

std::optional<std::string_view> value_in(std::string_view argument, const Flag& flag) {
  const std::size_t end = (is_short_form(flag, argument) ? flag.short_name() : name_in(argument)).size();
  if (end == argument.size()) return std::nullopt;
  return argument.substr(argument[end] == '=' ? end + 1 : end);
}

}  // namespace

const Flag* FlagParser::find(std::string_view argument) const {
  const std::string_view name = name_in(argument);
  for (const FlagGroup& group : groups_) {
    for (const Flag& flag : group.flags) {
      if (has_name(flag, name) || is_short_form(flag, argument)) return &flag;
    }
  }
  return nullptr;
}

const Flag& FlagParser::require(std::string_view argument) const {
  if (const Flag* flag = find(argument)) return *flag;
  std::vector<std::string_view> names;
  for (const FlagGroup& group : groups_) {
    for (const Flag& flag : group.flags) {
      if (flag.state != State::kRefused && flag.name().starts_with("--"))
        names.push_back(flag.name().substr(2));
    }
  }
  const std::string_view name = name_in(argument);
  const std::string_view guess =
      nearest(name.substr(std::min(name.find_first_not_of('-'), name.size())), names);
  throw Error(fmt::format("Unknown option: {} ({})", argument,
                          guess.empty() ? "see --help" : fmt::format("did you mean --{}?", guess)));
}

const Flag& FlagParser::apply(std::string_view argument) const {
  const Flag& flag = require(argument);
  if (flag.state == State::kRefused)
    throw Error(fmt::format("{} is not supported: {}", flag.name(), flag.help));
  const std::optional<std::string_view> text = value_in(argument, flag);
  try {
    if (text && !flag.takes_value()) throw Error("it takes no value");
    if (!text && flag.needs_value()) throw Error(fmt::format("it needs a value, as in {}", flag.long_form()));
    const std::string_view suffix = flag.is_numbered() ? name_in(argument).substr(flag.name().size()) : "";
    const Value value{text.value_or("yes"), flag.words(), suffix, &environment_, !text};
    if (flag.apply) {
      flag.apply(value);
    } else if (!value.words.empty()) {
      value.word_index();
    }
  } catch (const Error& error) {
    throw Error(fmt::format("Bad option: {}: {}", argument, error.what()));
  }
  return flag;
}

const Flag& FlagParser::read(Arguments& rest) const {
  const Flag& flag = require(rest[0]);
  const bool value_follows = flag.needs_value() && !value_in(rest[0], flag) && rest.size() > 1;
  apply(value_follows ? rest[0] + '=' + rest[1] : rest[0]);
  rest = rest.subspan(value_follows ? 2 : 1);
  return flag;
}

std::vector<std::string> FlagParser::read_all(Arguments arguments) const {
  std::vector<std::string> operands;
  while (!arguments.empty() && arguments[0] != "--") {
    if (is_flag(arguments[0])) {
      read(arguments);
    } else {
      operands.push_back(arguments[0]);
      arguments = arguments.subspan(1);
    }
  }
  if (!arguments.empty()) operands.insert(operands.end(), arguments.begin() + 1, arguments.end());
  return operands;
}

}  // namespace mylna::options
