#include "findings/frames.h"

#include <algorithm>
#include <utility>

#include "debuginfo/names.h"
#include "debuginfo/user_code.h"
#include "findings/symbol_patterns.h"

namespace mylna::findings {
namespace {

// What --sym-offsets adds.
void drop_offset(std::string& name) {
  const std::size_t plus = name.find_last_not_of("0123456789");
  if (plus != std::string::npos && plus != 0 && name[plus] == '+' && plus + 1 < name.size()) name.erase(plus);
}

void recover_names(Frame& frame) {
  drop_offset(frame.function);
  if (std::string demangled = debuginfo::demangle(frame.function); demangled != frame.function) {
    frame.linkage_name = std::exchange(frame.function, std::move(demangled));
  }
  if (frame.inlined && frame.plain_name.empty()) frame.plain_name = plain_name_pattern(frame.function);
  if (frame.linkage_name.empty())
    frame.linkage_name = frame.inlined ? frame.plain_name : symbol_pattern(frame.function);
}

}  // namespace

bool holds_intercepts(std::string_view object) {
  return object.ends_with("/mylna-intercepts.so") || object.find("/vgpreload_") != std::string_view::npos;
}

bool is_start_up(std::string_view symbol) {
  const std::string_view name = symbol.substr(0, symbol.find('@'));
  return name == "_start" || name == "__libc_start_main" || name == "__libc_start_main_impl" ||
         name == "__libc_start_call_main" || name == "libc_start_main_stage2";
}

bool is_in_c_library(const Frame& frame) {
  constexpr std::string_view kParts[] = {"/libc.so",  "/libc-2.", "/libpthread",
                                         "/ld-linux", "/ld-2.",   "/ld-musl"};
  return std::ranges::any_of(kParts, [&](auto part) { return frame.object.find(part) != std::string::npos; });
}

void classify(Frames& frames) {
  unsigned depth = 0;
  bool some_have_lines = false;
  for (Frame& frame : frames) {
    frame.depth = frame.inlined ? depth : depth++;
    frame.intercept = holds_intercepts(frame.object);
    frame.below_main = is_start_up(frame.linkage_name) || frame.function == kBelowMain;
    frame.user =
        !frame.intercept && !frame.below_main &&
        !debuginfo::is_library_code(frame.function, frame.file.empty() ? "" : frame.path(), frame.object);
    some_have_lines |= frame.user && !frame.file.empty();
  }
  // Where the user's code has lines, code without them came from a library, static ones included.
  for (Frame& frame : frames) frame.user &= !some_have_lines || !frame.file.empty();
}

void classify_shown(Frames& frames) {
  for (Frame& frame : frames) recover_names(frame);
  classify(frames);
}

const Frame* first_user_frame(std::span<const Frame> frames) {
  const auto found = std::ranges::find_if(frames, &Frame::user);
  return found == frames.end() ? nullptr : &*found;
}

std::size_t first_user_index(std::span<const Frame> frames) {
  const Frame* const user = first_user_frame(frames);
  return user == nullptr ? 0 : user - frames.data();
}

}  // namespace mylna::findings
