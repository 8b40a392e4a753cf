#include <fmt/core.h>

#include "options/help.h"
#include "options/table.h"

namespace mylna::options {
namespace {

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char c : text) {
    if (c == from) {
      result += to;
    } else {
      result += c;
    }
  }
  return result;
}

std::string roff(std::string_view text) { return "\\&" + replaced(text, '-', "\\-"); }

std::string table_cell(std::string_view text) { return replaced(text, '|', "\\|"); }

std::string_view state_name(State state) {
  constexpr std::string_view kNames[] = {"implemented", "mylna only", "no effect", "refused"};
  return kNames[static_cast<unsigned>(state)];
}

constexpr std::string_view kManHead = R"(.TH MYLNA 1 "" "mylna )" MYLNA_VERSION R"(" "User Commands"
.ad l
.SH NAME
mylna \- memory checker and profilers for unmodified Linux x86\-64 programs
.SH SYNOPSIS
.B mylna
.RI [ options ] " program " [ argument ...]
.SH DESCRIPTION
.B mylna
runs a program and reports its memory errors and leaks, or profiles its calls, time or heap.
It takes the options and suppression files of Valgrind, and writes the same formats.
.PP
In the name of an output file, %p is the process id, %q{VAR} an environment variable,
%n a sequence number and %% a percent sign.
.SH OPTIONS
)";

constexpr std::string_view kManTail = R"(.SH ENVIRONMENT
.TP
.B VALGRIND_OPTS
Options, read after ~/.valgrindrc and before ./.valgrindrc and the command line.
An option written as \-\-TOOL:NAME=VALUE applies to that tool only.
.TP
.B NO_COLOR
If set, reports have no colour.
.SH EXIT STATUS
The program's own, or that of \-\-error\-exitcode if there were errors;
1 for a bad option, 126 for a program that cannot be executed, 127 for one that is not found.
.SH SEE ALSO
.BR mylna\-report (1),
.BR gdb (1)
)";

// The line is split here rather than read from COMP_WORDS, which bash breaks at every equals sign.
constexpr std::string_view kCompletion = R"(# Completion for mylna, made from its table of options.
_mylna() {{
  local line=${{COMP_LINE:0:COMP_POINT}} tool=memcheck word words options=
  local current=${{line##*[[:space:]]}}
  read -ra words <<< "${{line%"$current"}}"
  for word in "${{words[@]:1}}"; do
    case $word in
      --tool=*) tool=${{word#*=}} ;;
      -*) ;;
      *) compopt -o default 2> /dev/null; return ;;
    esac
  done
  local value=${{current#*=}} choices=
  case $current in
{}    -*=*) compopt -o default 2> /dev/null; return ;;
    -*) ;;
    *)
      compopt -o filenames 2> /dev/null
      mapfile -t COMPREPLY < <(compgen -c -- "$current")
      return ;;
  esac
  if [[ $choices ]]; then
    mapfile -t COMPREPLY < <(compgen -P "${{value%"${{value##*,}}"}}" -W "$choices" -- "${{value##*,}}")
    return
  fi
{}  mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
  if [[ ${{COMPREPLY[0]}} == *= ]]; then compopt -o nospace 2> /dev/null; fi
  return 0
}}
complete -F _mylna mylna
)";

constexpr std::string_view kMarkdownHead = R"(# Options

<!-- Made from src/options by `cmake --build build --target update-options-doc`. -->

    mylna [options] PROGRAM [ARGUMENT...]

Options are read from `~/.valgrindrc`, `VALGRIND_OPTS`, `./.valgrindrc` and the command line, and a later one wins.
`./.valgrindrc` is ignored if it is world-writable or another user's. In the files (UTF-8, up to 1 MiB) and the variable,
quotes keep spaces in a value and `#` starts a comment. Letter case does not matter in names and keywords.

- `--massif:stacks=yes` applies under that tool and is ignored under the others. Without the prefix, another tool's option is an error.
- In the name of an output file, `%p` is the process id, `%q{VAR}` an environment variable, `%n` a sequence number and `%%` a percent sign.
- The size of a stack, queue or cache of code may end in `K`, `M` or `G`, and a time in `ms`, `s`, `m` or `h`.
- In a pattern or a function's name, `*` and `?` are wildcards.
- A bad option exits with 1, a program that cannot be executed with 126, and one that is not found with 127.

| State | Meaning |
|---|---|
| implemented | works as in Valgrind |
| mylna only | works, and Valgrind has no such option |
| no effect | accepted, so that scripts keep working; the table says why it has no meaning here |
| refused | an error that names the option; the table says why |
)";

}  // namespace

std::string man_page() {
  std::string page(kManHead);
  for (const Section& section : all_sections()) {
    page += fmt::format(".SS {}\n", section.title);
    for (const Row& row : section.rows) {
      page += fmt::format(".TP\n.B {}\n", roff(row.form));
      if (row.apply == nullptr) page += fmt::format("{}:\n", state_name(row.state));
      page += roff(row.help) + '\n';
      if (!row.default_value.empty()) page += fmt::format("[default: {}]\n", roff(row.default_value));
    }
  }
  return page.append(kManTail);
}

std::string bash_completion() {
  std::string values;
  std::string names;
  for (const Section& section : all_sections()) {
    std::string list;
    for (const Row& row : section.rows) {
      if (row.apply == nullptr || row.is_numbered()) continue;
      list += fmt::format(" {}{}", row.name(), row.takes_value() && !row.value_is_optional() ? "=" : "");
      if (row.words().empty()) continue;
      values += fmt::format("    {}=*) choices='{}' ;;\n", row.name(), replaced(row.words(), '|', " "));
    }
    std::string tools;
    for (const std::string_view tool : tool_names()) {
      if (section.is_for(tool)) tools += fmt::format("|{}", tool);
    }
    if (!list.empty())
      names += fmt::format("  case $tool in {}) options+='{}' ;; esac\n", tools.substr(1), list);
  }
  return fmt::format(kCompletion, values, names);
}

std::string markdown_reference() {
  std::string page(kMarkdownHead);
  for (const Section& section : all_sections()) {
    page +=
        fmt::format("\n## {}\n\n| Option | State | Default | Notes |\n|---|---|---|---|\n", section.title);
    for (const Row& row : section.rows) {
      page += fmt::format("| `{}` | {} | {} | {} |\n", table_cell(row.form), state_name(row.state),
                          row.default_value, table_cell(row.help));
    }
  }
  return page;
}

}  // namespace mylna::options
