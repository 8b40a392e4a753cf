#include "report/frames.h"

#include <fmt/core.h>

#include "report/recursion.h"

namespace mylna::report {
namespace {

bool is_intercept(const StackEntry& entry) {
  return entry.module != nullptr && findings::holds_intercepts(entry.module->path);
}

std::string_view name_without_offset(const Frame& frame, const options::Options& options) {
  if (frame.below_main && !options.show_below_main) return findings::kBelowMain;
  return options.demangle ? frame.function : frame.linkage_name;
}

// The entries of `stack`, less recursive cycles and the helpers that a stand-in function calls.
std::vector<const StackEntry*> significant_entries(const Stack& stack, unsigned longest_cycle) {
  std::vector<const StackEntry*> entries;
  for (const StackEntry& entry : stack) {
    if (!entries.empty() && is_intercept(*entries.back()) && is_intercept(entry)) entries.pop_back();
    drop_cycle(entries, entry.pc, longest_cycle, [](const StackEntry* each) { return each->pc; });
    entries.push_back(&entry);
  }
  return entries;
}

}  // namespace

Frames resolve(const Stack& stack, debuginfo::Symbolizer& symbolizer, const options::Options& options) {
  Frames frames;
  for (const StackEntry* entry : significant_entries(stack, options.merge_recursive_frames)) {
    std::vector<debuginfo::Frame> found{{.pc = entry->pc}};
    if (entry->module != nullptr) found = symbolizer.resolve(*entry->module, entry->pc);
    const bool intercept = is_intercept(*entry);
    for (debuginfo::Frame& each : found) {
      if (intercept && each.inlined) continue;
      Frame& frame = frames.emplace_back(Frame{std::move(each)});
      if (!intercept) continue;
      // A debugger or IDE should not be led into mylna's source.
      frame.directory.clear();
      frame.file.clear();
      frame.line = 0;
    }
  }
  classify(frames);
  return frames;
}

std::span<const Frame> down_to_main(std::span<const Frame> frames, const options::Options& options) {
  for (std::size_t i = 0; i < frames.size() && !options.show_below_main; ++i) {
    if (frames[i].below_main || (frames[i].linkage_name == "main" && !frames[i].inlined))
      return frames.first(i + 1);
  }
  return frames;
}

std::span<const Frame> classic_part(std::span<const Frame> frames, const options::Options& options) {
  while (!frames.empty() && frames.back().depth >= options.num_callers)
    frames = frames.first(frames.size() - 1);
  return down_to_main(frames, options);
}

std::string shown_name(const Frame& frame, const options::Options& options) {
  const std::string_view name = name_without_offset(frame, options);
  const bool has_offset = options.sym_offsets && !frame.inlined && !name.empty() &&
                          name != findings::kBelowMain && frame.function_start != 0 &&
                          frame.pc > frame.function_start;
  return has_offset ? fmt::format("{}+{}", name, frame.pc - frame.function_start) : std::string(name);
}

std::string shown_file(const Frame& frame, const options::Options& options) {
  if (options.fullpath_after.empty()) return frame.file;
  std::string path = frame.path();
  for (const std::string& mark : options.fullpath_after) {
    const std::size_t at = path.find(mark);
    if (!mark.empty() && at != std::string::npos) return path.substr(at + mark.size());
  }
  return path;
}

Frames classic_frames(std::span<const Frame> frames, const options::Options& options) {
  Frames shown;
  for (const Frame& frame : classic_part(frames, options))
    shown.emplace_back(frame).function = shown_name(frame, options);
  return shown;
}

Frames deep_frames(std::span<const Frame> frames, const options::Options& options) {
  Frames shown;
  for (const Frame& frame : down_to_main(frames, options))
    shown.emplace_back(frame).function = name_without_offset(frame, options);
  return shown;
}

Finding as_shown(Finding finding, decltype(deep_frames)& show, const options::Options& options) {
  finding.stack = show(finding.stack, options);
  for (findings::Note& note : finding.notes) note.stack = show(note.stack, options);
  return finding;
}

}  // namespace mylna::report
