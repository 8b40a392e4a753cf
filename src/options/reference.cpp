// docs/options.md.

#include <fmt/format.h>

#include "base/text.h"
#include "options/help.h"
#include "options/table.h"

namespace mylna::options {
namespace {

std::string table_cell(std::string_view text) {
  return fmt::format("{}", fmt::join(split(text, '|'), "\\|"));
}

std::string_view state_name(State state) {
  constexpr std::string_view kNames[] = {"implemented", "mylna only", "no effect", "refused"};
  return kNames[static_cast<unsigned>(state)];
}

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
