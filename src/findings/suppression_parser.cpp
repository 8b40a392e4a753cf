#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "findings/kind_aliases.h"
#include "findings/suppression.h"
#include "options/value.h"

namespace mylna::findings {
namespace {

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  return fmt::format("'{}{}'", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

// The text behind "KEYWORD:", if `line` starts so.
std::optional<std::string_view> behind_keyword(std::string_view line, std::string_view keyword) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos || !equal_ignoring_case(trim(line.substr(0, colon)), keyword))
    return {};
  return trim(line.substr(colon + 1));
}

bool is_frame_line(std::string_view line) {
  return line == "..." || behind_keyword(line, "fun") || behind_keyword(line, "obj") ||
         behind_keyword(line, "src");
}

std::string usual_kind(std::string_view tool, std::string_view written) {
  // The names that older releases of Valgrind wrote.
  if (equal_ignoring_case(written, "Value0")) written = "Cond";
  if (equal_ignoring_case(written, "BadSize")) written = "UnsafeZeroSize";
  const std::string_view stem = written.substr(0, written.find_last_not_of("0123456789") + 1);
  std::vector<std::string_view> names;
  for (const KindRow& row : kind_rows()) {
    if (!row.suppressed_as.starts_with(tool)) continue;
    const std::string_view kind = row.suppressed_as.substr(0, row.suppressed_as.find("{size}"));
    const std::string_view name = names.emplace_back(kind.substr(tool.size() + 1));
    const bool is_sized = kind != row.suppressed_as;
    if (is_sized == (stem != written) && equal_ignoring_case(name, stem))
      return fmt::format("{}{}", kind, written.substr(stem.size()));
    if (is_sized && equal_ignoring_case(name, written))
      throw Error(fmt::format("{0} needs the size of the access, as in {0}4", kind));
  }
  const std::string_view guess = nearest(written, names);
  throw Error(fmt::format("{} has no kind of error {}{}", tool, excerpt(written),
                          guess.empty() ? "" : fmt::format(" (did you mean {}?)", guess)));
}

// Empty for an entry of another tool.
std::string parse_kind(std::string_view line, bool is_for_threads) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos || is_frame_line(line)) {
    throw Error(fmt::format("expected TOOL:KIND, such as Memcheck:Leak, below the entry's name, but found {}",
                            excerpt(line)));
  }
  const std::vector<std::string_view> tools = split(line.substr(0, colon), ',');
  for (const std::string_view tool : tools) {
    for (const std::string_view known : {is_for_threads ? "Helgrind" : "Memcheck", "CoreError"}) {
      if (equal_ignoring_case(trim(tool), known)) return usual_kind(known, trim(line.substr(colon + 1)));
    }
    for (const KindAlias& alias : kKindAliases) {
      if (is_for_threads &&
          equal_ignoring_case(fmt::format("{}:{}", trim(tool), trim(line.substr(colon + 1))), alias.written))
        return std::string(alias.written);
    }
  }
  if (!is_for_threads && tools.size() == 1 && !nearest(tools[0], {"Memcheck"}).empty()) {
    throw Error(fmt::format("there is no tool {} (did you mean Memcheck?)", excerpt(tools[0])));
  }
  return {};
}

FramePattern parse_frame(std::string_view line) {
  using Kind = FramePattern::Kind;
  if (line == "...") return {};
  if (!is_frame_line(line)) {
    throw Error(fmt::format("expected fun:, obj:, src:, ... or }}, but found {}", excerpt(line)));
  }
  const std::string_view text = trim(line.substr(line.find(':') + 1));
  if (text.empty()) throw Error(fmt::format("{} needs a name", excerpt(line)));
  if (behind_keyword(line, "fun")) return FramePattern::function(std::string(text));
  if (behind_keyword(line, "obj")) return {Kind::kObject, std::string(text)};
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {Kind::kSource, std::string(text)};
  try {
    if (colon == 0) throw Error("expected a file's name before the line");
    return {Kind::kSource, std::string(text.substr(0, colon)),
            options::Value{text.substr(colon + 1)}.integer()};
  } catch (const Error& error) {
    throw Error(fmt::format("in {}: {}", excerpt(line), error.what()));
  }
}

options::LeakKinds parse_leak_kinds(std::string_view list) {
  try {
    return {options::Value{list, "definite|indirect|possible|reachable|all|none"}.word_bits()};
  } catch (const Error& error) {
    throw Error(fmt::format("in match-leak-kinds {}: {}", excerpt(list), error.what()));
  }
}

class SuppressionReader {
 public:
  SuppressionReader(std::string_view text, std::string_view tool)
      : lines_(split_lines(text)), is_for_threads_(tool == "helgrind" || tool == "drd") {}

  unsigned line_number() const { return consumed_; }

  // False at the end of the file.
  bool read_entry(Suppression& entry) {
    const std::string_view opening = next_line();
    if (opening.empty()) return false;
    if (opening != "{")
      throw Error(fmt::format("expected {{ on a line of its own, but found {}", excerpt(opening)));
    opened_at_ = consumed_;
    entry.name = line_within_entry();
    entry.line = consumed_;
    if (entry.name == "}") throw Error("the entry is empty");
    entry.kind = parse_kind(line_within_entry(), is_for_threads_);
    if (entry.kind.empty()) {
      while (line_within_entry() != "}") continue;
    } else {
      read_rest(entry);
    }
    return true;
  }

 private:
  void read_rest(Suppression& entry) {
    std::string_view line = line_within_entry();
    const auto row = std::ranges::find(kind_rows(), entry.kind, &KindRow::suppressed_as);
    if (row != kind_rows().end() && !row->suppression_line.empty()) {
      if (line == "}" || is_frame_line(line)) {
        throw Error(fmt::format("{} needs a line that names the parameter, such as {}", entry.kind,
                                row->kind == Kind::kSyscallParam ? "write(buf)" : "malloc(size)"));
      }
      entry.extra = line;
      line = line_within_entry();
    } else if (const auto kinds = behind_keyword(line, "match-leak-kinds"); kinds && entry.is_leak()) {
      entry.leak_kinds = parse_leak_kinds(*kinds);
      line = line_within_entry();
    }
    for (; line != "}"; line = line_within_entry()) {
      if (entry.frames.size() == kMaxSuppressionFrames) {
        throw Error(fmt::format("the entry has more than {} frames", kMaxSuppressionFrames));
      }
      entry.frames.push_back(parse_frame(line));
    }
    if (std::all_of(entry.frames.begin(), entry.frames.end(),
                    [](const auto& frame) { return frame.text.empty(); })) {
      throw Error("the entry needs at least one fun:, obj: or src: line");
    }
  }

  // The next line that is neither blank nor a comment; empty at the end.
  std::string_view next_line() {
    while (consumed_ < lines_.size()) {
      std::string_view line = lines_[consumed_++];
      if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);  // where files were joined
      line = trim(line);
      if (!line.empty() && line[0] != '#') return line;
    }
    return {};
  }

  std::string_view line_within_entry() {
    const std::string_view line = next_line();
    if (line.empty() || line == "{") throw Error(fmt::format("the {{ of line {} is not closed", opened_at_));
    return line;
  }

  const std::vector<std::string_view> lines_;
  const bool is_for_threads_;
  unsigned consumed_ = 0;
  unsigned opened_at_ = 0;
};

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file,
                                            std::string_view tool) {
  std::vector<Suppression> entries;
  SuppressionReader reader(text, tool);
  try {
    for (Suppression entry; reader.read_entry(entry); entry = {}) {
      entry.file = file;
      if (!entry.kind.empty()) entries.push_back(std::move(entry));
    }
  } catch (const Error& error) {
    throw Error(fmt::format("{}:{}: {}", file, reader.line_number(), error.what()));
  }
  return entries;
}

std::vector<Suppression> read_suppressions(const std::string& file, std::string_view tool) {
  return parse_suppressions(read_text_file(file, "suppressions file", kMaxSuppressionFileSize), file, tool);
}

}  // namespace mylna::findings
