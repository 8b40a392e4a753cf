#include "findings/suppression_matcher.h"

#include <cctype>

#include "base/text.h"
#include "findings/kind_aliases.h"
#include "findings/symbol_aliases.h"

namespace mylna::findings {
namespace {

// Releases of Valgrind differ between writev(vector[...]) and writev(vector[0]), and in openat's names.
std::string comparable_parameter(std::string_view parameter) {
  if (parameter == "openat(pathname)") return "openat(filename)";
  if (parameter == "openat(dirfd)") return "openat(dfd)";
  std::string result;
  for (const char c : parameter) {
    const bool in_index = result.ends_with('[') && (c == '.' || (c >= '0' && c <= '9'));
    if (!in_index) result += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return result;
}

bool matches_object(std::string_view pattern, const Frame& frame) {
  if (wildcard_match(pattern, frame.object.empty() ? "???" : frame.object)) return true;
  if (frame.intercept) {
    return pattern.find("vgpreload_memcheck") != std::string_view::npos ||
           pattern.find("vgpreload_helgrind") != std::string_view::npos ||
           pattern.find("vgpreload_drd") != std::string_view::npos ||
           wildcard_match(pattern, "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so") ||
           wildcard_match(pattern, "/usr/lib/valgrind/vgpreload_memcheck-amd64-linux.so");
  }
  // /lib is a link to /usr/lib.
  return (pattern.starts_with("/lib") && frame.object.starts_with("/usr/lib") &&
          wildcard_match(pattern, std::string_view(frame.object).substr(4))) ||
         (pattern.starts_with("/usr/lib") && wildcard_match(pattern.substr(4), frame.object));
}

bool matches_source(const FramePattern& pattern, const Frame& frame) {
  if (frame.intercept) {
    const std::string_view name = frame.linkage_name;
    const bool of_heap = name.starts_with("_Z") || wildcard_match("*alloc*", name) ||
                         wildcard_match("*free*", name) || wildcard_match("*memalign", name);
    return wildcard_match(pattern.text, of_heap ? "vg_replace_malloc.c" : "vg_replace_strmem.c");
  }
  if (pattern.line != 0 && pattern.line != frame.line) return false;
  if (frame.file.empty()) return wildcard_match(pattern.text, "???");
  return wildcard_match(pattern.text, frame.file) ||
         (pattern.text.find('/') != std::string::npos &&
          (wildcard_match(pattern.text, frame.path()) || wildcard_match("*/" + pattern.text, frame.path())));
}

}  // namespace

bool concerns(const Suppression& entry, const Suppression& subject) {
  const auto is_alias = [&](const KindAlias& alias) {
    return alias.written == entry.kind && row_of(alias.kind).suppressed_as == subject.kind;
  };
  if (entry.kind != subject.kind && std::ranges::none_of(kKindAliases, is_alias)) return false;
  if (entry.is_leak()) return (entry.leak_kinds.bits & subject.leak_kinds.bits) != 0;
  return entry.extra.empty() ||
         wildcard_match(comparable_parameter(entry.extra), comparable_parameter(subject.extra));
}

bool concerns_any_size(const Suppression& entry, const Suppression& subject) {
  constexpr std::string_view kAccess = "Memcheck:Addr";
  return entry.kind.starts_with(kAccess) && subject.kind.starts_with(kAccess);
}

bool StackMatcher::matches_function(const FramePattern& pattern, std::size_t index) {
  const Frame& frame = frames_[index];
  const std::string& text = pattern.text;
  if (frame.linkage_name.empty()) return wildcard_match(text, "???");
  if (wildcard_match(text, frame.linkage_name) ||
      wildcard_match(pattern.symbol, bare_symbol(frame.linkage_name)) ||
      wildcard_match(text, frame.function) || (frame.inlined && wildcard_match(text, frame.plain_name)) ||
      (frame.below_main && wildcard_match(text, kBelowMain))) {
    return true;
  }
  std::optional<Names>& names = names_[index];
  if (!names) {
    names = Names{qualified_name(frame.function)};
    if (frame.intercept || is_in_c_library(frame)) names->canonical = canonical_symbol(frame.linkage_name);
  }
  if (!names->canonical.empty() && wildcard_match(pattern.canonical, names->canonical)) return true;
  // What follows lets an entry outlive a change in what the compiler inlines. An inlined function is known
  // by its plain name, and has no mangled one if it is local to its file.
  const std::string_view plain = unqualified_name(names->qualified);
  if (!pattern.demangled.empty()) {
    if (!frame.inlined) return pattern.demangled == frame.function.substr(0, frame.function.find(" [clone "));
    const std::string qualified = qualified_name(pattern.demangled);
    return frame.linkage_name == frame.plain_name ? unqualified_name(qualified) == plain
                                                  : qualified == names->qualified;
  }
  const std::size_t arguments = text.starts_with("operator") ? std::string::npos : text.find('<');
  const bool is_plain_name = arguments == std::string::npos || text.ends_with('>');
  return (is_plain_name && std::string_view(text).substr(0, arguments) == plain) ||
         wildcard_match(text, names->qualified);
}

bool StackMatcher::matches_frame(const FramePattern& pattern, std::size_t index) {
  switch (pattern.kind) {
    case FramePattern::Kind::kFunction: return matches_function(pattern, index);
    case FramePattern::Kind::kObject: return matches_object(pattern.text, frames_[index]);
    default: return matches_source(pattern, frames_[index]);
  }
}

// The patterns must match a start of the stack. As for a star in a name, only the latest "..." is retried.
bool StackMatcher::matches(const Suppression& entry) {
  std::size_t frame = 0;
  std::size_t after_ellipsis = 0;
  std::size_t retry = 0;
  for (std::size_t next = 0; next < entry.frames.size();) {
    if (entry.frames[next].kind == FramePattern::Kind::kAnyFrames) {
      after_ellipsis = ++next;
      retry = frame;
    } else if (frame == frames_.size()) {
      return false;
    } else if (matches_frame(entry.frames[next], frame)) {
      ++next;
      ++frame;
    } else if (after_ellipsis != 0) {
      next = after_ellipsis;
      frame = ++retry;
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace mylna::findings
