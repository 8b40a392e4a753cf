#include "report/suppression_generator.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "report/symbol_aliases.h"

namespace mylna::report {
namespace {

constexpr std::size_t kMostExactFrames = 24;  // the most that every release of Valgrind reads
constexpr std::size_t kMostShortFrames = 4;

// A name may hold anything, and a line break in it must not end the line.
FramePattern function_pattern(std::string_view name) { return FramePattern::function(printable(name)); }

FramePattern exact_pattern(const Frame& frame) {
  if (frame.linkage_name.empty()) {
    return {FramePattern::Kind::kObject, frame.object.empty() ? "*" : printable(frame.object)};
  }
  if (frame.intercept) return function_pattern(portable_pattern(frame.linkage_name));
  if (frame.inlined)
    return function_pattern(frame.plain_name.empty() ? frame.linkage_name : frame.plain_name);
  // Valgrind may see a version behind the name.
  const std::string symbol = frame.linkage_name.substr(0, frame.linkage_name.find('@'));
  const bool may_have_version =
      symbol != frame.linkage_name || (is_in_c_library(frame) && symbol != "start_thread");
  return function_pattern(symbol + (may_have_version ? "*" : ""));
}

FramePattern lasting_pattern(const Frame& frame) {
  // Compilers turn malloc and memset into calloc.
  if (frame.intercept && (frame.linkage_name == "malloc" || frame.linkage_name == "calloc")) {
    return function_pattern("*alloc");
  }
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

bool is_allocation_wrapper(const Frame& frame) {
  const std::string name = qualified_name(frame.function);
  return wildcard_match("*alloc", name) || wildcard_match("*dup", name) ||
         name.find("operator new") != std::string::npos;
}

Suppression entry_for(const Report& report, std::string_view name) {
  Suppression entry{printable(name), report.suppression_kind, printable(report.suppression_extra)};
  if (report.leak) entry.leak_kinds = options::LeakKinds::of(report.leak->kind);
  return entry;
}

void add_exact_frames(Suppression& entry, std::span<const Frame> frames, std::size_t most) {
  for (const Frame& frame : frames.first(std::min(frames.size(), most))) {
    // The names of what lies below main and below a thread's start differ from tool to tool.
    if (frame.below_main && !entry.frames.empty()) break;
    entry.frames.push_back(exact_pattern(frame));
    if (frame.linkage_name == "start_thread" || frame.linkage_name == "main") break;
  }
  if (entry.frames.empty()) entry.frames.push_back({FramePattern::Kind::kObject, "*"});
}

}  // namespace

Suppression exact_suppression(const Report& report, std::span<const Frame> frames) {
  Suppression entry = entry_for(report, "<insert_a_suppression_name_here>");
  add_exact_frames(entry, frames, kMostExactFrames);
  return entry;
}

Suppression short_suppression(const Report& report, std::span<const Frame> frames) {
  const Frame* user = first_user_frame(frames);
  if (user == nullptr || user->linkage_name.empty()) {
    Suppression entry = entry_for(report, report.kind);
    add_exact_frames(entry, frames, kMostShortFrames);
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
  while (report.leak && index + 1 < frames.size() && is_allocation_wrapper(frames[index])) {
    patterns.push_back(lasting_pattern(frames[++index]));
  }
  Suppression entry =
      entry_for(report, fmt::format("{} in {}", report.kind, qualified_name(frames[index].function)));
  entry.frames = std::move(patterns);
  // Whether a stale pointer into a lost block lingers is a matter of chance.
  if (entry.is_leak() && entry.leak_kinds.has(options::LeakKind::kDefinite)) {
    entry.leak_kinds.set(options::LeakKind::kPossible, true);
  }
  return entry;
}

SuppressionFile::SuppressionFile(const std::string& path) {
  std::string text;
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    text = read_text_file(path, "suppressions file", kMaxSuppressionFileSize);
  }
  for (const Suppression& entry : parse_suppressions(text, path)) bodies_.insert(entry.body());
  sink_.open_file(path, Sink::Mode::kAppend, "suppressions");
  if (!text.empty() && !text.ends_with('\n')) sink_.write("\n");
}

bool SuppressionFile::add(const Suppression& entry) {
  return !bodies_.insert(entry.body()).second || sink_.write(entry.text());
}

}  // namespace mylna::report
