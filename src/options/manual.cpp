#include "options/manual.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace mylna::options {
namespace {

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char& c : text) result += c == from ? to : std::string_view(&c, 1);
  return result;
}

std::string explanation(const Flag& flag) {
  return fmt::format("{}{}",
                     flag.has_effect()               ? ""
                     : flag.state == State::kRefused ? "refused: "
                                                     : "no effect: ",
                     flag.help);
}

std::string help_entry(const Flag& flag) {
  constexpr std::size_t kTextColumn = 38;
  constexpr std::size_t kWidth = 100;
  std::string text = explanation(flag);
  if (!flag.default_value.empty()) text += fmt::format(" [{}]", flag.default_value);

  std::string entry;
  std::string line = fmt::format("    {}", flag.form);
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

std::string help_text(const Manual& manual) {
  std::string text;
  for (const std::string_view synopsis : manual.synopses)
    text += fmt::format("{:6} {} {}\n", text.empty() ? "usage:" : "", manual.name, synopsis);
  if (!manual.description.empty()) text += fmt::format("\n{}\n", manual.description);
  for (const FlagGroup& group : manual.groups) {
    if (!group.flags.empty()) text += fmt::format("\n  {}:\n", group.title);
    for (const Flag& flag : group.flags) text += help_entry(flag);
  }
  return text;
}

std::string escaped_for_roff(std::string_view text) {
  return replaced(replaced(text, '\\', "\\e"), '-', "\\-");
}

// Whole lines, none of which is taken for a request.
std::string roff_lines(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(text, '\n'))
    lines += line.empty() ? ".PP\n" : fmt::format("\\&{}\n", escaped_for_roff(line));
  return lines;
}

std::string man_page(const Manual& manual) {
  const std::string name = escaped_for_roff(manual.name);
  std::string title(manual.name);
  std::ranges::transform(title, title.begin(), [](unsigned char letter) { return std::toupper(letter); });
  std::string page =
      fmt::format(".TH {} 1 \"\" \"mylna {}\" \"User Commands\"\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n",
                  escaped_for_roff(title), MYLNA_VERSION, name, escaped_for_roff(manual.summary));
  for (const std::string_view synopsis : manual.synopses)
    page += fmt::format(".B {}\n{}.br\n", name, roff_lines(synopsis));
  page += fmt::format(".SH DESCRIPTION\n{}.SH OPTIONS\n", roff_lines(manual.description));
  for (const FlagGroup& group : manual.groups) {
    page += fmt::format(".SS {}\n", group.title);
    for (const Flag& flag : group.flags) {
      page += fmt::format(".TP\n.B {}{}", roff_lines(flag.form), roff_lines(explanation(flag)));
      if (!flag.default_value.empty()) page += roff_lines(fmt::format("[default: {}]", flag.default_value));
    }
  }
  for (const Manual::Topic& topic : manual.topics)
    page += fmt::format(".SH {}\n{}", topic.title, roff_lines(topic.text));
  return page;
}

// The line is split here rather than read from COMP_WORDS, which bash breaks at every equals sign.
constexpr std::string_view kCompletion = R"(# Completion for {name}, made from its table of options.
_{function}() {{
  local line=${{COMP_LINE:0:COMP_POINT}} tool={tool} options= choices=
  local current=${{line##*[[:space:]]}}
  local value=${{current#*=}}
{earlier_words}  case $current in
{values}    -*=*) compopt -o default 2> /dev/null; return ;;
    -*) ;;
    *) {operand}; return ;;
  esac
  if [[ $choices ]]; then
    mapfile -t COMPREPLY < <(compgen -P "${{value%"${{value##*,}}"}}" -W "$choices" -- "${{value##*,}}")
    return
  fi
{names}  mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
  if [[ ${{COMPREPLY[0]}} == *= ]]; then compopt -o nospace 2> /dev/null; fi
  return 0
}}
complete -F _{function} {commands}
)";

constexpr std::string_view kWordsBeforeCommand = R"(  local word words
  read -ra words <<< "${line%"$current"}"
  for word in "${words[@]:1}"; do
    case $word in
      --tool=*) tool=${word#*=} ;;
      -*) ;;
      *) compopt -o default 2> /dev/null; return ;;
    esac
  done
)";

std::string operand_completion(const Manual& manual) {
  if (manual.operands == Manual::Operands::kFiles) return "compopt -o default 2> /dev/null";
  if (manual.operands == Manual::Operands::kWords)
    return fmt::format(R"(mapfile -t COMPREPLY < <(compgen -W '{}' -- "$current"))", manual.words);
  return R"(compopt -o filenames 2> /dev/null; mapfile -t COMPREPLY < <(compgen -c -- "$current"))";
}

std::string bash_completion(const Manual& manual) {
  std::string values;
  std::string names;
  for (const FlagGroup& group : manual.groups) {
    std::string list;
    for (const Flag& flag : group.flags) {
      if (!flag.has_effect() || flag.is_numbered()) continue;
      list += fmt::format(" {}{}", flag.name(), flag.needs_value() ? "=" : "");
      if (flag.words().empty()) continue;
      values += fmt::format("    {}=*) choices='{}' ;;\n", flag.name(), replaced(flag.words(), '|', " "));
    }
    if (list.empty()) continue;
    names += group.tools.empty()
                 ? fmt::format("  options+='{}'\n", list)
                 : fmt::format("  case $tool in {}) options+='{}' ;; esac\n", group.tools, list);
  }
  return fmt::format(
      kCompletion, fmt::arg("name", manual.name), fmt::arg("function", replaced(manual.name, '-', "_")),
      fmt::arg("tool", manual.default_tool),
      fmt::arg("earlier_words", manual.operands == Manual::Operands::kCommand ? kWordsBeforeCommand : ""),
      fmt::arg("values", values), fmt::arg("operand", operand_completion(manual)), fmt::arg("names", names),
      fmt::arg("commands", trim(fmt::format("{} {}", manual.name, manual.other_names))));
}

}  // namespace

std::string text_of(const Manual& manual, Document document) {
  switch (document) {
    case Document::kHelp: return help_text(manual);
    case Document::kVersion: return manual.version + '\n';
    case Document::kManPage: return man_page(manual);
    case Document::kCompletion: return bash_completion(manual);
    case Document::kNone: break;
  }
  return {};
}

}  // namespace mylna::options
