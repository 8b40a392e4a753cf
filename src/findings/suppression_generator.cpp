#include "findings/suppression_generator.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "findings/symbol_aliases.h"
#include "findings/symbol_patterns.h"

namespace mylna::findings {
namespace {

constexpr std::size_t kMostShortFrames = 4;

// A name may hold anything, and a line break in it must not end the line.
FramePattern function_pattern(std::string_view name) { return FramePattern::function(printable(name)); }

FramePattern exact_pattern(const Frame& frame) {
  if (frame.linkage_name.empty()) {
    return {FramePattern::Kind::kObject, frame.object.empty() ? "*" : printable(frame.object)};
  }
  if (frame.intercept) {
    const std::string name = portable_pattern(frame.linkage_name);
    return name.empty() ? FramePattern{FramePattern::Kind::kObject, "*/vgpreload_memcheck*"}
                        : function_pattern(name);
  }
  if (frame.inlined)
    return function_pattern(frame.plain_name.empty() ? frame.linkage_name : frame.plain_name);
  // Valgrind may see a version behind the name.
  const std::string symbol = frame.linkage_name.substr(0, frame.linkage_name.find('@'));
  const bool may_have_version =
      symbol != frame.linkage_name || (is_in_c_library(frame) && symbol != "start_thread");
  return function_pattern(symbol + (may_have_version ? "*" : ""));
}

bool is_allocation_wrapper(const Frame& frame) {
  const std::string name = qualified_name(frame.function);
  return wildcard_match("*alloc", name) || wildcard_match("*dup", name) ||
         name.find("operator new") != std::string::npos;
}

Suppression entry_for(const Finding& finding, std::string_view name) {
  Suppression entry = Suppression::about(finding.kind, finding.facts);
  entry.name = printable(name);
  return entry;
}

void add_every_frame(Suppression& entry, std::span<const Frame> frames, std::size_t most,
                     FramePattern (*pattern_for)(const Frame&)) {
  for (const Frame& frame : frames.first(std::min(frames.size(), most))) {
    // The names of what lies below main and below a thread's start differ from tool to tool.
    if (frame.below_main && !entry.frames.empty()) break;
    entry.frames.push_back(pattern_for(frame));
    if (frame.linkage_name == "start_thread" || frame.linkage_name == "main") break;
  }
  if (entry.frames.empty()) entry.frames.push_back({FramePattern::Kind::kObject, "*"});
}

}  // namespace

FramePattern lasting_pattern(const Frame& frame) {
  // Compilers turn malloc and memset into calloc.
  if (frame.intercept && (frame.linkage_name == "malloc" || frame.linkage_name == "calloc")) {
    return function_pattern("*alloc");
  }
  // A pattern for every stand-in would be too wide for an entry this short.
  if (frame.intercept && !frame.linkage_name.empty() && portable_pattern(frame.linkage_name).empty())
    return function_pattern(frame.linkage_name);
  if (frame.linkage_name.empty() && !frame.function.empty() && frame.line > 0) return line_pattern(frame);
  if (frame.linkage_name.empty() && !frame.object.empty())
    return {FramePattern::Kind::kObject, printable(object_pattern(frame.object))};
  FramePattern pattern = exact_pattern(frame);
  if (pattern.kind != FramePattern::Kind::kFunction) return pattern;
  std::string name = pattern.text;
  if (const std::size_t open = name.find('<');
      frame.inlined && open != std::string::npos && name.ends_with('>') && !name.starts_with("operator")) {
    name.replace(open, std::string::npos, "<*>");
  }
  // A Rust symbol ends in a hash of the build's settings.
  if (wildcard_match("_ZN*17h????????????????E", name)) name.replace(name.size() - 17, 17, "*");
  return function_pattern(name);
}

bool is_anonymous(const Frame& frame) {
  return frame.inlined && (frame.plain_name.starts_with("operator") || frame.plain_name.starts_with('{'));
}

FramePattern line_pattern(const Frame& frame) {
  return {FramePattern::Kind::kSource, printable(frame.file.substr(frame.file.rfind('/') + 1)), frame.line};
}

Suppression exact_suppression(const Finding& finding, std::span<const Frame> frames) {
  Suppression entry = entry_for(finding, "<insert_a_suppression_name_here>");
  add_every_frame(entry, frames, kMostPortableFrames, exact_pattern);
  return entry;
}

Suppression short_suppression(const Finding& finding) {
  const std::span<const Frame> frames = finding.stack;
  const Frame* user = first_user_frame(frames);
  if (user == nullptr || user->linkage_name.empty()) {
    Suppression entry = entry_for(finding, finding.kind_name());
    add_every_frame(entry, frames, kMostShortFrames, lasting_pattern);
    return entry;
  }
  // Of the library's frames, those that count are the allocator and the one that the user called.
  std::vector<FramePattern> patterns;
  std::size_t index = user - frames.data();
  if (index > 1 && frames[0].intercept) patterns.push_back(lasting_pattern(frames[0]));
  if (index > 1 || (index == 1 && !frames[0].intercept)) patterns.emplace_back();
  if (index > 0) patterns.push_back(lasting_pattern(frames[index - 1]));
  patterns.push_back(lasting_pattern(frames[index]));
  // An entry that ended at a wrapper such as xmalloc would hide every leak of the program.
  while (finding.leak && index + 1 < frames.size() && is_allocation_wrapper(frames[index])) {
    patterns.push_back(lasting_pattern(frames[++index]));
  }
  while (is_anonymous(frames[index])) {
    const Frame* const caller = first_user_frame(frames.subspan(index + 1));
    if (caller == nullptr) {
      if (frames[index].line > 0) patterns.back() = line_pattern(frames[index]);
      break;
    }
    if (caller != &frames[index + 1]) patterns.emplace_back();
    patterns.push_back(lasting_pattern(*caller));
    index = caller - frames.data();
  }
  Suppression entry = entry_for(
      finding, fmt::format("{} in {}", finding.kind_name(), qualified_name(frames[index].function)));
  entry.frames = std::move(patterns);
  // Whether a stale pointer into a lost block lingers is a matter of chance.
  if (finding.kind == Kind::kDefinitelyLost) entry.leak_kinds.set(options::LeakKind::kPossible, true);
  return entry;
}

}  // namespace mylna::findings
