#include "findings/suppression.h"

#include <fmt/core.h>

#include "base/text.h"
#include "debuginfo/names.h"
#include "findings/symbol_aliases.h"

namespace mylna::findings {

Suppression Suppression::about(Kind kind, const Facts& facts) {
  const KindRow& row = row_of(kind);
  Suppression entry{.kind = expand(row.suppressed_as, facts),
                    .extra = printable(expand(row.suppression_line, facts))};
  if (const auto leak = leak_kind_of(kind)) entry.leak_kinds = options::LeakKinds::of(*leak);
  return entry;
}

FramePattern FramePattern::function(std::string name) {
  FramePattern pattern{Kind::kFunction, std::move(name)};
  // A form that is left with a leading wildcard would match far more than the user meant.
  const auto unless_open = [&](std::string_view form) {
    return std::string(form.empty() || form[0] == '*' || form[0] == '?' ? pattern.text : form);
  };
  pattern.symbol = unless_open(bare_symbol(pattern.text));
  pattern.canonical = unless_open(canonical_symbol(pattern.symbol));
  if (std::string demangled = debuginfo::demangle(pattern.symbol); demangled != pattern.symbol) {
    pattern.demangled = std::move(demangled);
  }
  return pattern;
}

std::string Suppression::extra_line() const {
  if (!is_leak()) return extra;
  std::string kinds;
  for (unsigned i = 0; i <= static_cast<unsigned>(options::LeakKind::kReachable); ++i) {
    const auto member = static_cast<options::LeakKind>(i);
    if (leak_kinds.has(member)) kinds.append(kinds.empty() ? "" : ",").append(name_of(member));
  }
  return "match-leak-kinds: " + (kinds.empty() ? "none" : kinds);
}

std::string Suppression::body() const {
  constexpr std::string_view kPrefixes[] = {"fun:", "obj:", "src:", "..."};
  std::string lines = fmt::format("   {}\n", kind);
  if (const std::string second = extra_line(); !second.empty()) lines += fmt::format("   {}\n", second);
  for (const FramePattern& frame : frames) {
    lines += fmt::format("   {}{}{}\n", kPrefixes[static_cast<unsigned>(frame.kind)], frame.text,
                         frame.line != 0 ? fmt::format(":{}", frame.line) : "");
  }
  return lines;
}

std::string Suppression::text() const { return fmt::format("{{\n   {}\n{}}}\n", name, body()); }

}  // namespace mylna::findings
