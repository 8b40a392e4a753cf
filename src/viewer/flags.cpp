#include "viewer/flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "options/flag_parser.h"
#include "options/help.h"
#include "profile/names.h"

namespace mylna::viewer {
namespace {

struct Command {
  std::string_view name, synopsis;
};

// By Personality.
constexpr Command kCommands[] = {
    {"mylna-report", "[options] FILE..."},
    {"callgrind_annotate", "[options] [callgrind-out-file [source-files...]]"},
    {"ms_print", "[options] massif-out-file"},
    {"cg_annotate", "[options] cachegrind-out-file..."},
    {"cg_diff", "[options] cachegrind-out-file1 cachegrind-out-file2"},
    {"cg_merge", "[options] cachegrind-out-file..."},
};

options::Manual manual_of(Personality personality) {
  const auto [name, synopsis] = kCommands[static_cast<std::size_t>(personality)];
  if (personality != Personality::kReport) {
    return {.name = name,
            .version = fmt::format("{}-{}", name, options::kValgrindVersion),
            .synopses = {synopsis},
            .groups = flags_of(personality)};
  }
  return {
      .name = name,
      .summary = "report on call-graph profiles, stack samples and heap profiles",
      .version = "mylna-report-" MYLNA_VERSION,
      .synopses = {synopsis, "--diff [options] OLD NEW"},
      .description =
          "Reads Callgrind's, Cachegrind's, Massif's and DHAT's files and pprof's samples, gzipped or not.\n"
          "Several files are added up.\n"
          "Samples and a Callgrind file of one program give time beside instructions and calls.\n"
          "The JSON and XML files of Memcheck and Helgrind give one merged list of errors and leaks.",
      .groups = flags_of(personality),
      .topics = {{"OTHER NAMES",
                  "Called as callgrind_annotate, ms_print, cg_annotate, cg_diff or cg_merge,\n"
                  "it takes that tool's options and prints its layout."},
                 {"EXIT STATUS", "0; 1 for a bad option or file; 2 if the comparison fails --fail-above."},
                 {"SEE ALSO", "mylna(1)"}}};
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

std::string_view program_name(Personality personality) {
  return kCommands[static_cast<std::size_t>(personality)].name;
}

Personality personality_of(std::string_view program_path) {
  const auto* const found = std::ranges::find(kCommands, profile::base_name(program_path), &Command::name);
  return found == std::end(kCommands) ? Personality::kReport : static_cast<Personality>(found - kCommands);
}

Settings parse_command_line(Personality personality, std::span<const std::string> arguments) {
  Settings settings{.personality = personality, .arguments = {arguments.begin(), arguments.end()}};
  settings.annotate_hot_files =
      personality == Personality::kCallgrindAnnotate || personality == Personality::kCgAnnotate;
  settings.files = options::FlagParser(flags_of(personality, &settings)).read_all(arguments);
  if (settings.document == options::Document::kNone) check_combination(settings);
  return settings;
}

std::string information(const Settings& settings) {
  return text_of(manual_of(settings.personality), settings.document);
}

}  // namespace mylna::viewer
