#include "report/frames.h"

#include <algorithm>
#include <initializer_list>

#include "debuginfo/names.h"
#include "report/recursion.h"

namespace mylna::report {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(), [text](auto start) { return text.starts_with(start); });
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [text](auto part) { return text.find(part) != text.npos; });
}

bool is_intercept(const StackEntry& entry) {
  return entry.module != nullptr && entry.module->path.ends_with("/mylna-intercepts.so");
}

bool is_library(const Frame& frame) {
  return frame.intercept || frame.below_main || frame.object.empty() ||
         starts_with_any(frame.object, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "[vdso]"}) ||
         starts_with_any(frame.directory,
                         {"/usr/include", "/usr/lib/", "/usr/bin/../", "/rustc/", "/rust/deps/"}) ||
         contains_any(frame.directory,
                      {"/include/c++/", "/adainclude", "/.cargo/registry/", "/rustlib/src/"}) ||
         starts_with_any(debuginfo::shorten_name(frame.function), {"std::", "__gnu_cxx::"});
}

// Where the user's code has lines, code without them came from a library, static ones included.
void mark_user_frames(Frames& frames) {
  bool some_have_lines = false;
  for (Frame& frame : frames) {
    frame.user = !is_library(frame);
    some_have_lines |= frame.user && !frame.file.empty();
  }
  for (Frame& frame : frames) frame.user &= !some_have_lines || !frame.file.empty();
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
  unsigned depth = 0;
  for (const StackEntry* entry : significant_entries(stack, options.merge_recursive_frames)) {
    std::vector<debuginfo::Frame> found{{.pc = entry->pc}};
    if (entry->module != nullptr) found = symbolizer.resolve(*entry->module, entry->pc);
    const bool intercept = is_intercept(*entry);
    for (debuginfo::Frame& each : found) {
      if (intercept && each.inlined) continue;
      Frame& frame = frames.emplace_back(Frame{std::move(each), depth});
      frame.intercept = intercept;
      frame.below_main = is_start_up(frame.linkage_name);
      if (!intercept) continue;
      // A debugger or IDE should not be led into mylna's source.
      frame.directory.clear();
      frame.file.clear();
      frame.line = 0;
    }
    ++depth;
  }
  mark_user_frames(frames);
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

bool is_start_up(std::string_view symbol) {
  const std::string_view name = symbol.substr(0, symbol.find('@'));
  return name == "_start" || name == "__libc_start_main" || name == "__libc_start_main_impl" ||
         name == "__libc_start_call_main" || name == "libc_start_main_stage2";
}

bool is_in_c_library(const Frame& frame) {
  return contains_any(frame.object,
                      {"/libc.so", "/libc-2.", "/libpthread", "/ld-linux", "/ld-2.", "/ld-musl"});
}

const Frame* first_user_frame(std::span<const Frame> frames) {
  const auto found =
      std::find_if(frames.begin(), frames.end(), [](const Frame& frame) { return frame.user; });
  return found == frames.end() ? nullptr : &*found;
}

std::string_view shown_name(const Frame& frame, const options::Options& options) {
  if (frame.below_main && !options.show_below_main) return kBelowMain;
  return options.demangle ? frame.function : frame.linkage_name;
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

}  // namespace mylna::report
