#include <fmt/core.h>

#include <algorithm>

#include "options/help.h"
#include "viewer/flags.h"

namespace mylna::viewer {
namespace {

constexpr std::string_view kReportUsage = R"(usage: mylna-report [options] FILE...
       mylna-report --diff [options] OLD NEW

Reads Callgrind's, Cachegrind's and Massif's files and pprof's samples. Several files are added up.
Samples and a Callgrind file of one program give time beside instructions and calls.
Memcheck's JSON and XML files give one merged list of errors and leaks.
)";

constexpr std::string_view kManPage = R"(.TH MYLNA\-REPORT 1 "" "mylna {}" "User Commands"
.SH NAME
mylna\-report \- report on call\-graph profiles, stack samples and heap profiles
.SH SYNOPSIS
.B mylna\-report
.RI [ options ] " file" ...
.br
.B mylna\-report \-\-diff
.RI [ options ] " old new"
.SH DESCRIPTION
.B mylna\-report
reads Callgrind's, Cachegrind's and Massif's files and pprof's samples, gzipped or not.
Several files are added up.
Samples and a Callgrind file of one program give time beside instructions and calls.
Called as
.BR callgrind_annotate ,
.BR ms_print ,
.BR cg_annotate ,
.B cg_diff
or
.BR cg_merge ,
it takes that tool's options and prints its layout.
.SH OPTIONS
{}.SH EXIT STATUS
0; 1 for a bad option or file; 2 if the comparison fails \-\-fail\-above.
.SH SEE ALSO
.BR mylna (1)
)";

constexpr std::string_view kCompletionScript =
    R"(# Completion for mylna-report, made from its table of options.
_mylna_report() {{
  local line=${{COMP_LINE:0:COMP_POINT}}
  local current=${{line##*[[:space:]]}} choices=
  case $current in
{}    -*=*) return ;;
    -*) choices='{}' ;;
    *) return ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "${{current#*=}}")
  if [[ ${{COMPREPLY[0]}} == *= ]]; then compopt -o nospace 2> /dev/null; fi
  return 0
}}
complete -o default -F _mylna_report mylna-report
)";

std::string both_forms(const Flag& flag) {
  return flag.letter == 0 ? std::string(flag.form) : fmt::format("-{}, {}", flag.letter, flag.form);
}

std::string as_roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text) result += c == '-' ? "\\-" : std::string(1, c);
  return result;
}

std::string usage(Personality personality) {
  // By Personality.
  constexpr std::string_view kUsages[] = {
      kReportUsage,
      "usage: callgrind_annotate [options] [callgrind-out-file [source-files...]]\n",
      "usage: ms_print [options] massif-out-file\n",
      "usage: cg_annotate [options] cachegrind-out-file...\n",
      "usage: cg_diff [options] cachegrind-out-file1 cachegrind-out-file2\n",
      "usage: cg_merge [options] cachegrind-out-file...\n"};
  std::string text(kUsages[static_cast<std::size_t>(personality)]);
  for (const FlagSection& section : flag_sections(personality)) {
    text += fmt::format("\n  {}:\n", section.title);
    for (const Flag& flag : section.flags)
      text += fmt::format("    {:<32} {}\n", both_forms(flag), flag.help);
  }
  return text;
}

std::string man_page() {
  std::string entries;
  for (const FlagSection& section : flag_sections(Personality::kReport)) {
    entries += fmt::format(".SS {}\n", section.title);
    for (const Flag& flag : section.flags)
      entries += fmt::format(".TP\n.B {}\n{}\n", as_roff(both_forms(flag)), as_roff(flag.help));
  }
  return fmt::format(kManPage, MYLNA_VIEWER_VERSION, entries);
}

std::string bash_completion() {
  std::string values;
  std::string names;
  for (const FlagSection& section : flag_sections(Personality::kReport)) {
    for (const Flag& flag : section.flags) {
      names += fmt::format(" {}{}", flag.name(), flag.needs_value() ? "=" : "");
      std::string words(flag.words());
      std::replace(words.begin(), words.end(), '|', ' ');
      if (!words.empty()) values += fmt::format("    {}=*) choices='{}' ;;\n", flag.name(), words);
    }
  }
  return fmt::format(kCompletionScript, values, names.substr(1));
}

}  // namespace

std::string information(const Settings& settings) {
  if (settings.action == Action::kManPage) return man_page();
  if (settings.action == Action::kCompletion) return bash_completion();
  if (settings.action != Action::kVersion) return usage(settings.personality);
  return fmt::format(
      "{}-{}\n", program_name(settings.personality),
      settings.personality == Personality::kReport ? MYLNA_VIEWER_VERSION : options::kValgrindVersion);
}

}  // namespace mylna::viewer
