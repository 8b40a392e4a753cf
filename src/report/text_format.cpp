#include "report/text_format.h"

#include <fmt/core.h>

namespace mylna::report {

std::string TextFormat::classic_stack(std::span<const Frame> frames) const {
  std::string text;
  for (const Frame& frame : classic_part(frames, options_)) {
    const std::string_view name = shown_name(frame, options_);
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
  const Report& report = finding.report;
  std::string text = headline(report.headline) + stack(finding.frames);
  if (report.descriptor && report.descriptor->inherited) text += "   <inherited from parent>\n";
  for (std::size_t i = 0; i < report.notes.size(); ++i) {
    text += fmt::format(" {}\n{}", pretty_.paint(report.notes[i].text, Ink::kNote),
                        stack(finding.note_frames[i]));
  }
  return text;
}

std::string TextFormat::entry(const Finding& found) {
  const Report& report = found.report;
  std::string text;
  if (!options_.error_begin_marker.empty()) text += options_.error_begin_marker + '\n';
  if (report.thread.id != 0 && report.thread.id != last_thread_) {
    last_thread_ = report.thread.id;
    text += fmt::format("Thread {}{}{}:\n", last_thread_, report.thread.name.empty() ? "" : " ",
                        report.thread.name);
  }
  text += finding(found);
  // The classic layout has no blank line after the misuse of a descriptor.
  if (log_.is_pretty() || !report.kind.starts_with("FdBad")) text += '\n';
  if (!options_.error_end_marker.empty()) text += options_.error_end_marker + '\n';
  return text;
}

std::string TextFormat::death(const Death& death) {
  std::string text = '\n' + headline(death.headline());
  if (!death.event().empty()) {
    const std::string where =
        death.has_address() ? fmt::format(" at address 0x{:X}", death.signal.address) : "";
    text += fmt::format(" {}{}\n", death.event(), where);
  }
  text += stack(death.frames);
  return death.signal.remark.empty() ? text : text + death.signal.remark + '\n';
}

}  // namespace mylna::report
