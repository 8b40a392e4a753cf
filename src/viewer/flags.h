#pragma once

// A flag is one row, which yields its parsing, help, man page and completion.

#include <span>
#include <string>
#include <string_view>

#include "options/value.h"
#include "viewer/settings.h"

namespace mylna::viewer {

struct Flag {
  // "--diff", "--context=<lines>", "--tree=none|caller"; "--json[=<file>]" if the value may be left out.
  std::string_view form;
  std::string_view help;
  void (*apply)(Settings&, const options::Value&);  // the text is empty if the value was left out
  char letter = 0;                                  // of the short form

  std::string_view name() const { return form.substr(0, form.find_first_of("=[")); }
  bool takes_value() const { return form.find('=') != std::string_view::npos; }
  bool needs_value() const { return takes_value() && !form.ends_with(']'); }
  std::string_view words() const;  // empty unless the value is one of some words
};

struct FlagSection {
  std::string_view title;
  std::span<const Flag> flags;
};

std::span<const FlagSection> flag_sections(Personality personality);

Personality personality_of(std::string_view program_path);
std::string_view program_name(Personality personality);

// Throws Error.
Settings parse_command_line(Personality personality, std::span<const std::string> arguments);

// What --help, --version and their kin print.
std::string information(const Settings& settings);

}  // namespace mylna::viewer
