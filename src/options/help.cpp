#include "options/help.h"

#include <fmt/core.h>

#include "options/table.h"

namespace mylna::options {
namespace {

constexpr std::string_view kSynopsis = "[options] PROGRAM [ARGUMENT...]";

std::string usage(const Options& options, std::string_view name) {
  Manual manual{.name = name, .synopses = {kSynopsis}};
  for (const Section& section : all_sections()) {
    if (!section.is_for(options.tool) || (section.debugging && options.action == Action::kHelp)) continue;
    manual.groups.push_back({section.title});
    for (const Row& row : section.rows) {
      const bool shown = options.action == Action::kHelpDynamic
                             ? row.dynamic
                             : options.action == Action::kHelpDebug || row.state != State::kRefused;
      if (shown) manual.groups.back().flags.push_back(row.flag());
    }
  }
  return text_of(manual, Document::kHelp) +
         "\n  Defaults stand in [ ]. Another tool's options: --tool=NAME --help.\n"
         "  Options are also read from ~/.valgrindrc, $VALGRIND_OPTS and ./.valgrindrc.\n";
}

}  // namespace

Manual mylna_manual() {
  Manual manual{
      .name = "mylna",
      .summary = "memory checker and profilers for unmodified Linux x86-64 programs",
      .synopses = {kSynopsis},
      .description =
          "Runs a program and reports its memory errors and leaks, or profiles its calls, time or heap.\n"
          "It takes the options and suppression files of Valgrind, and writes the same formats.\n\n"
          "In the name of an output file, %p is the process id, %q{VAR} an environment variable,\n"
          "%n a sequence number and %% a percent sign.",
      .topics = {{"ENVIRONMENT",
                  "VALGRIND_OPTS holds options, read after ~/.valgrindrc and before ./.valgrindrc and the\n"
                  "command line. An option written as --TOOL:NAME=VALUE applies to that tool only.\n\n"
                  "If NO_COLOR is set, reports have no colour."},
                 {"EXIT STATUS",
                  "The program's own, or that of --error-exitcode if there were errors; 1 for a bad option,\n"
                  "126 for a program that cannot be executed, 127 for one that is not found."},
                 {"SEE ALSO", "mylna-report(1), mylna-control(1), mylna-vgdb(1), gdb(1)"}},
      .operands = Manual::Operands::kCommand,
      .default_tool = "memcheck"};
  for (const Section& section : all_sections()) {
    manual.groups.push_back(group_of(section.title, section.rows));
    manual.groups.back().tools = section.tools;
  }
  return manual;
}

std::string information(const Options& options, std::string_view program) {
  const std::string_view name = program.substr(program.rfind('/') + 1);
  if (options.action != Action::kVersion) return usage(options, name);
  if (name.starts_with("valgrind")) return fmt::format("valgrind-{}\n", kValgrindVersion);
  return "mylna-" MYLNA_VERSION "\n";
}

}  // namespace mylna::options
