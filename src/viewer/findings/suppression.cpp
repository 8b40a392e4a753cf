// Makes a suppression for a finding whose report has none.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "viewer/findings/finding.h"

namespace mylna::findings {
namespace {

constexpr std::size_t kMostSuppressionFrames = 24;  // Valgrind's limit

using Translation = std::pair<std::string_view, std::string_view>;

constexpr Translation kPlainKinds[] = {
    {"UninitCondition", "Cond"},
    {"InvalidFree", "Free"},
    {"MismatchedFree", "Free"},
    {"Overlap", "Overlap"},
    {"InvalidJump", "Jump"},
    {"ClientCheck", "User"},
    {"InvalidMemPool", "Mempool"},
    {"ReallocSizeZero", "ReallocZero"},
    {"InvalidSize", "UnsafeZeroSize"},
    {"InvalidAlignment", "BadAlign"},
    {"MismatchedAllocateDeallocateSize", "SizeMismatch"},
    {"MismatchedAllocateDeallocateAlignment", "AlignMismatch"},
    {"Leak_DefinitelyLost", "Leak\n   match-leak-kinds: definite"},
    {"Leak_IndirectlyLost", "Leak\n   match-leak-kinds: indirect"},
    {"Leak_PossiblyLost", "Leak\n   match-leak-kinds: possible"},
    {"Leak_StillReachable", "Leak\n   match-leak-kinds: reachable"},
};

constexpr Translation kOperators[] = {{"operator new[]", "_Zna*"},
                                      {"operator new", "_Znw*"},
                                      {"operator delete[]", "_Zda*"},
                                      {"operator delete", "_Zdl*"}};

std::string_view word_after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + marker.size());
  return text.substr(0, text.find_first_of(" '\n"));
}

std::string memcheck_kind(const Finding& finding) {
  const std::string& kind = finding.kind;
  const std::string& what = finding.what;
  for (const auto& [name, suppressed_as] : kPlainKinds) {
    if (kind == name) return std::string(suppressed_as);
  }
  if (kind == "InvalidRead" || kind == "InvalidWrite")
    return fmt::format("Addr{}", word_after(what, "size "));
  if (kind == "UninitValue") return fmt::format("Value{}", word_after(what, "size "));
  if (kind == "SyscallParam") {
    const std::size_t start = what.find("param ");
    const std::size_t end = std::min(what.find(" points to"), what.find(" contains"));
    if (start < end) return "Param\n   " + what.substr(start + 6, end - start - 6);
  }
  if (kind == "FishyValue") {
    return fmt::format("FishyValue\n   {}({})", word_after(what, "function "),
                       word_after(what, "Argument '"));
  }
  return {};
}

// "TOOL:KIND" and any line that goes with it; empty if the finding cannot be suppressed.
std::string suppression_kind(const Finding& finding) {
  if (finding.kind.starts_with("Fd")) return "CoreError:" + finding.kind;
  const std::string kind = memcheck_kind(finding);
  return kind.empty() ? "" : "Memcheck:" + kind;
}

bool is_identifier_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// Reports hold demangled names, but Valgrind matches mangled ones. The unqualified name is part of both.
std::string name_pattern(std::string_view name) {
  if (name.find_first_of("(<: \n") == std::string_view::npos && !name.starts_with("operator") &&
      name[0] != '~') {
    return std::string(name);
  }
  for (const auto& [demangled, mangled] : kOperators) {
    if (name.starts_with(demangled)) return std::string(mangled);
  }
  if (name.find("operator") != std::string_view::npos) return "*";
  std::string_view last;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (depth == 0 && name[i] == '(' && !last.empty() && name[i - 1] != ':' && name[i - 1] != ' ') break;
    if (name[i] == '<' || name[i] == '(' || name[i] == '[') ++depth;
    if (name[i] == '>' || name[i] == ')' || name[i] == ']') --depth;
    if (depth != 0 || !is_identifier_letter(name[i])) continue;
    const bool continues = i > 0 && is_identifier_letter(name[i - 1]);
    last = continues ? std::string_view(last.data(), last.size() + 1) : name.substr(i, 1);
  }
  // The mangling abbreviates the standard library's commonest classes, and with them their constructors.
  const bool abbreviated = last == "allocator" || last.starts_with("basic_");
  return last.empty() || abbreviated ? "*" : fmt::format("*{}*", last);
}

std::string frame_pattern(const Frame& frame) {
  if (!frame.function.empty()) return "fun:" + name_pattern(frame.function);
  const bool usable = !frame.object.empty() && frame.object.find('\n') == std::string::npos;
  return "obj:" + (usable ? frame.object : "*");
}

}  // namespace

std::string suppression_for(const Finding& finding) {
  if (!finding.suppression.empty()) return finding.suppression;
  const std::string kind = suppression_kind(finding);
  const std::vector<Frame>& frames = finding.stack();
  if (kind.empty() || frames.empty()) return {};
  std::string text = fmt::format("{{\n   <insert_a_suppression_name_here>\n   {}\n", kind);
  // Up to the caller of the user's own frame: specific, yet the same for every test that gets there.
  const std::size_t depth = std::min({frames.size(), own_frame(frames) + 2, kMostSuppressionFrames});
  for (std::size_t i = 0; i < depth && frames[i].function != "(below main)"; ++i) {
    text += fmt::format("   {}\n", frame_pattern(frames[i]));
  }
  return text + "}";
}

}  // namespace mylna::findings
