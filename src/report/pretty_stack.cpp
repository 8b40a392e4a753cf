#include "report/pretty_stack.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "debuginfo/names.h"

namespace mylna::report {
namespace {

constexpr std::size_t kMaxSourceSize = 32 * kMiB;
constexpr std::size_t kMaxSourceLineLength = 160;

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string read_source(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  try {
    return read_text_file(path, "source", kMaxSourceSize);
  } catch (const Error&) {
    return {};  // the report stands without its source line
  }
}

}  // namespace

std::string PrettyStack::paint(std::string_view text, Ink ink) const {
  constexpr std::string_view kCodes[] = {"1;31", "33", "1", "36", "2"};
  if (!color_) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", kCodes[static_cast<unsigned>(ink)], printable(text));
}

std::string PrettyStack::frame_line(const Frame& frame, bool is_first) const {
  const std::string full_name = shown_name(frame, options_);
  const std::string name =
      full_name.empty() ? fmt::format("0x{:X}", frame.pc) : printable(debuginfo::shorten_name(full_name));
  std::string place;
  if (!frame.file.empty()) {
    place = printable(fmt::format("{}:{}", shown_file(frame, options_), frame.line));
  } else if (!frame.intercept && !frame.object.empty()) {
    place = "in " + printable(file_name(frame.object));
  }
  if (!place.empty()) place = fmt::format(" ({})", paint(place, frame.user ? Ink::kPlace : Ink::kFaint));
  return fmt::format("   {} {}{}\n", is_first ? "at" : "by", frame.user ? paint(name, Ink::kStrong) : name,
                     place);
}

std::string PrettyStack::folded_line(std::span<const Frame> frames) const {
  if (frames.size() <= 1) return frames.empty() ? "" : frame_line(frames[0], false);
  return fmt::format("      {}\n", paint(fmt::format("... {} library frames", frames.size()), Ink::kFaint));
}

std::string PrettyStack::source_line(const Frame& frame) {
  if (frame.file.empty() || frame.line <= 0) return {};
  if (source_path_ != frame.path()) {
    source_path_ = frame.path();
    source_ = read_source(source_path_);
  }
  const std::vector<std::string_view> lines = split_lines(source_);
  if (static_cast<std::size_t>(frame.line) > lines.size()) return {};
  std::string line = printable(trim(lines[frame.line - 1]));
  if (line.size() > kMaxSourceLineLength) {
    std::size_t end = kMaxSourceLineLength;
    while (end > 0 && (line[end] & 0xC0) == 0x80) --end;  // not within a UTF-8 character
    line.replace(end, std::string::npos, "...");
  }
  return fmt::format("{} {}\n", paint(fmt::format("{:>10} |", frame.line), Ink::kFaint), line);
}

std::string PrettyStack::format(std::span<const Frame> frames) {
  frames = down_to_main(frames, options_);
  const Frame* const first_user = first_user_frame(frames);
  std::string text;
  if (first_user == nullptr) {
    for (const Frame& frame : classic_part(frames, options_)) text += frame_line(frame, text.empty());
    return text;
  }
  std::size_t next = 0;  // the first frame that is neither shown nor folded yet
  unsigned user_frames = 0;
  for (std::size_t i = 0; i < frames.size() && user_frames < options_.num_callers; ++i) {
    const bool called_by_user = i + 1 < frames.size() && frames[i + 1].user;
    if (i != 0 && !frames[i].user && !called_by_user) continue;
    text += folded_line(frames.subspan(next, i - next)) + frame_line(frames[i], i == 0);
    if (&frames[i] == first_user) text += source_line(frames[i]);
    user_frames += frames[i].user ? 1 : 0;
    next = i + 1;
  }
  return user_frames < options_.num_callers ? text + folded_line(frames.subspan(next)) : text;
}

}  // namespace mylna::report
