#include "report/text_format.h"
#include "base/text.h"

#include <fmt/core.h>

namespace mylna::report {

namespace {

std::string locks_line(const std::vector<Address>& locks) {
  return locks.empty() ? "" : findings::locks_held(locks) + '\n';
}

}  // namespace

std::string TextFormat::classic_stack(std::span<const Frame> frames) const {
  std::string text;
  for (const Frame& frame : classic_part(frames, options_)) {
    const std::string name = shown_name(frame, options_);
    text +=
        fmt::format("   {} 0x{:X}: {}", text.empty() ? "at" : "by", frame.pc, name.empty() ? "???" : name);
    if (!frame.file.empty()) {
      text += fmt::format(" ({}:{})", shown_file(frame, options_), frame.line);
    } else if (!frame.object.empty()) {
      text += fmt::format(" (in {})", frame.object);
    }
    text += '\n';
  }
  return text;
}

std::string TextFormat::stack(std::span<const Frame> frames) {
  return log_.is_pretty() ? pretty_.format(frames) : classic_stack(frames);
}

std::string TextFormat::headline(std::string_view text) const {
  return pretty_.paint(text, Ink::kAlarm) + '\n';
}

std::string TextFormat::finding(const Finding& finding) {
  std::string text = headline(finding.headline()) + locks_line(finding.locks) + stack(finding.stack);
  if (finding.descriptor && finding.descriptor->inherited) text += "   <inherited from parent>\n";
  for (const findings::Note& note : finding.notes) {
    text += fmt::format(" {}\n{}{}", pretty_.paint(note.text, Ink::kNote),
                        note.role == findings::Role::kOtherThread ? locks_line(note.locks) : "",
                        stack(note.stack));
  }
  return text;
}

std::string TextFormat::entry(const Finding& found) {
  std::string text;
  if (!options_.error_begin_marker.empty()) text += options_.error_begin_marker + '\n';
  if (found.thread.id != 0 && found.thread.id != last_thread_) {
    last_thread_ = found.thread.id;
    text += fmt::format("Thread {}{}{}:\n", last_thread_, found.thread.name.empty() ? "" : " ",
                        printable(found.thread.name));
  }
  text += finding(found);
  // The classic layout has no blank line after the misuse of a descriptor.
  if (log_.is_pretty() ||
      (found.kind != findings::Kind::kFdBadClose && found.kind != findings::Kind::kFdBadUse))
    text += '\n';
  if (!options_.error_end_marker.empty()) text += options_.error_end_marker + '\n';
  return text;
}

std::string TextFormat::death(const Death& death, const std::string& remark) {
  std::string text = '\n' + headline(death.headline());
  if (!death.event.empty()) {
    const std::string where = death.address ? fmt::format(" at address 0x{:X}", *death.address) : "";
    text += fmt::format(" {}{}\n", death.event, where);
  }
  text += stack(death.stack);
  return remark.empty() ? text : text + remark + '\n';
}

}  // namespace mylna::report
