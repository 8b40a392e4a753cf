#include "options/help.h"

#include <fmt/core.h>

#include "base/text.h"
#include "options/table.h"

namespace mylna::options {
namespace {

std::string help_entry(const Row& row) {
  constexpr std::size_t kTextColumn = 38;
  constexpr std::size_t kWidth = 100;
  std::string text = row.state == State::kNoEffect  ? "no effect: "
                     : row.state == State::kRefused ? "refused: "
                                                    : "";
  text += row.help;
  if (!row.default_value.empty()) text += fmt::format(" [{}]", row.default_value);

  std::string entry;
  std::string line = fmt::format("    {}", row.form);
  const auto end_line = [&] {
    entry += line + '\n';
    line.clear();
  };
  if (line.size() >= kTextColumn - 1) end_line();
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() + 1 + word.size() > kWidth) end_line();
    line.resize(std::max(line.size() + 1, kTextColumn), ' ');
    line += word;
  }
  end_line();
  return entry;
}

std::string usage(const Options& options, std::string_view name) {
  std::string text = fmt::format("usage: {} [options] PROGRAM [ARGUMENT...]\n", name);
  for (const Section& section : all_sections()) {
    if (!section.is_for(options.tool) || (section.debugging && options.action == Action::kHelp)) continue;
    std::string entries;
    for (const Row& row : section.rows) {
      const bool shown = options.action == Action::kHelpDynamic
                             ? row.dynamic
                             : options.action == Action::kHelpDebug || row.state != State::kRefused;
      if (shown) entries += help_entry(row);
    }
    if (!entries.empty()) text += fmt::format("\n  {}:\n{}", section.title, entries);
  }
  return text +
         "\n  Defaults stand in [ ]. Another tool's options: --tool=NAME --help.\n"
         "  Options are also read from ~/.valgrindrc, $VALGRIND_OPTS and ./.valgrindrc.\n";
}

}  // namespace

std::string information(const Options& options, std::string_view program) {
  const std::string_view name = program.substr(program.rfind('/') + 1);
  if (options.action != Action::kVersion) return usage(options, name);
  if (name.starts_with("valgrind")) return fmt::format("valgrind-{}\n", kValgrindVersion);
  return "mylna-" MYLNA_VERSION "\n";
}

}  // namespace mylna::options
