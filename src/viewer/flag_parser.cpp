#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "profile/names.h"
#include "viewer/flags.h"

namespace mylna::viewer {
namespace {

// By Personality.
constexpr std::string_view kProgramNames[] = {
    "mylna-report", "callgrind_annotate", "ms_print", "cg_annotate", "cg_diff", "cg_merge"};

struct GivenFlag {
  const Flag* flag;
  std::optional<std::string_view> value;
};

GivenFlag identify_flag(Personality personality, std::string_view argument) {
  const std::size_t equals = argument.find('=');
  const std::string_view name = argument.substr(0, equals);
  std::vector<std::string_view> names;
  for (const FlagSection& section : flag_sections(personality)) {
    for (const Flag& flag : section.flags) {
      if (equal_ignoring_case(name, flag.name())) {
        return {&flag,
                equals == std::string_view::npos ? std::nullopt : std::optional(argument.substr(equals + 1))};
      }
      if (flag.letter != 0 && argument[1] == flag.letter) {
        return {&flag,
                argument.size() == 2 ? std::nullopt : std::optional(argument.substr(equals == 2 ? 3 : 2))};
      }
      names.push_back(flag.name());
    }
  }
  const std::string_view near = nearest(name, names);
  throw Error(fmt::format("unknown option {}; {}", name,
                          near.empty() ? "see --help" : fmt::format("did you mean {}?", near)));
}

void check_combination(const Settings& settings) {
  if (settings.fail_above && !settings.diff) throw Error("--fail-above needs --diff OLD NEW");
  if (settings.diff && settings.files.size() != 2) throw Error("--diff takes two files, OLD and NEW");
  if (settings.personality == Personality::kCgDiff && settings.files.size() != 2)
    throw Error("give two files, OLD and NEW");
  if (settings.personality == Personality::kMsPrint && settings.files.size() > 1)
    throw Error("give one file only");
  if (settings.files.empty() && settings.personality != Personality::kCallgrindAnnotate) {
    throw Error("no profile was given; see --help");
  }
}

}  // namespace

std::string_view Flag::words() const {
  if (!takes_value() || form.find('<') != std::string_view::npos) return {};
  const std::string_view value = form.substr(form.find('=') + 1);
  return value.substr(0, value.find(']'));
}

std::string_view program_name(Personality personality) {
  return kProgramNames[static_cast<std::size_t>(personality)];
}

Personality personality_of(std::string_view program_path) {
  const auto* const found = std::ranges::find(kProgramNames, profile::base_name(program_path));
  return found == std::end(kProgramNames) ? Personality::kReport
                                          : static_cast<Personality>(found - kProgramNames);
}

Settings parse_command_line(Personality personality, std::span<const std::string> arguments) {
  Settings settings{.personality = personality, .arguments = {arguments.begin(), arguments.end()}};
  settings.annotate_hot_files =
      personality == Personality::kCallgrindAnnotate || personality == Personality::kCgAnnotate;
  bool flags_ended = false;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (flags_ended || argument->size() < 2 || !argument->starts_with('-')) {
      settings.files.push_back(*argument);
      continue;
    }
    flags_ended = *argument == "--";
    if (flags_ended) continue;
    auto [flag, value] = identify_flag(personality, *argument);
    if (!value && flag->needs_value() && argument + 1 != arguments.end()) value = *++argument;
    if (value && !flag->takes_value()) throw Error(fmt::format("{} takes no value", flag->name()));
    if (value ? value->empty() : flag->needs_value())
      throw Error(fmt::format("{} needs a value: {}", flag->name(), flag->form));
    try {
      flag->apply(settings, {value.value_or(""), flag->words()});
    } catch (const Error& error) {
      throw Error(fmt::format("{}={}: {}", flag->name(), value.value_or(""), error.what()));
    }
  }
  if (settings.action == Action::kReport) check_combination(settings);
  return settings;
}

}  // namespace mylna::viewer
