#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "options/flag.h"
#include "viewer/settings.h"

namespace mylna::viewer {

// They set `settings`, if there are any.
std::vector<options::FlagGroup> flags_of(Personality personality, Settings* settings = nullptr);

Personality personality_of(std::string_view program_path);
std::string_view program_name(Personality personality);

// Throws Error.
Settings parse_command_line(Personality personality, std::span<const std::string> arguments);

// What --help, --version and their kin print.
std::string information(const Settings& settings);

}  // namespace mylna::viewer
