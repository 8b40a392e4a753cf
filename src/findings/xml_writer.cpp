#include <fmt/core.h>

#include "findings/xml.h"

namespace mylna::findings::xml {
namespace {

// The length of the UTF-8 character that `text` starts with, or 0 if it is none that XML allows.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' || lead == '\n' || lead == '\t' || lead == '\r' ? 1 : 0;
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < length) return 0;
  char32_t code = lead & (0xFF >> (length + 1));
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  constexpr char32_t kLowest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool forbidden =
      (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
  return code < kLowest[length] || forbidden ? 0 : length;
}

std::string valid_characters(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    result += length == 0 ? "\xEF\xBF\xBD" : text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

std::string cdata(std::string_view raw) {
  constexpr std::string_view kReopen = "]]><![CDATA[";
  std::string text = valid_characters(raw);
  for (std::size_t at = 0; (at = text.find("]]>", at)) != std::string::npos; at += 2 + kReopen.size()) {
    text.insert(at + 2, kReopen);
  }
  return fmt::format("<![CDATA[\n{}]]>\n", text);
}

std::string escape(std::string_view text) {
  std::string result;
  for (const char c : valid_characters(text)) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '\r': result += "&#13;"; break;
      default: result += c;
    }
  }
  return result;
}

std::string thread_elements(const Thread& thread) {
  return element(2, "tid", std::to_string(thread.id)) + optional_element(2, "threadname", thread.name);
}

std::string stack_element(std::span<const Frame> frames) {
  std::string text = "  <stack>\n";
  for (const Frame& frame : frames) {
    text += "    <frame>\n" + element(6, "ip", fmt::format("0x{:X}", frame.pc)) +
            optional_element(6, "obj", frame.object) + optional_element(6, "fn", frame.function);
    if (!frame.file.empty()) {
      text += optional_element(6, "dir", frame.directory) + element(6, "file", frame.file) +
              element(6, "line", std::to_string(frame.line));
    }
    text += "    </frame>\n";
  }
  return text + "  </stack>\n";
}

std::string suppression_element(const Suppression& entry) {
  std::string text = "  <suppression>\n" + element(4, "sname", "insert_a_suppression_name_here") +
                     element(4, "skind", entry.kind) + optional_element(4, "skaux", entry.extra_line());
  for (const FramePattern& pattern : entry.frames) {
    const char* const name = pattern.kind == FramePattern::Kind::kFunction ? "fun" : "obj";
    text += fmt::format("    <sframe> <{0}>{1}</{0}> </sframe>\n", name, escape(pattern.text));
  }
  return text + "    <rawtext>\n" + cdata(entry.text()) + "    </rawtext>\n  </suppression>\n";
}

std::string note_elements(const Note& note) {
  if (note.role == Role::kThreadStart) return "";
  const std::string sentence = note.thread ? "  <xauxwhat>\n" + element(4, "text", note.text) +
                                                 element(4, "hthreadid", std::to_string(note.thread->id)) +
                                                 "  </xauxwhat>\n"
                                           : element(2, "auxwhat", note.text);
  return note.stack.empty() ? sentence : sentence + stack_element(note.stack);
}

}  // namespace

std::string element(int indent, std::string_view name, std::string_view text) {
  return fmt::format("{0:{1}}<{2}>{3}</{2}>\n", "", indent, name, escape(text));
}

std::string optional_element(int indent, std::string_view name, std::string_view text) {
  return text.empty() ? "" : element(indent, name, text);
}

std::string announce_threads(const Finding& finding, std::set<unsigned>& announced) {
  std::string text;
  for (const Note& note : finding.notes) {
    if (note.role != Role::kThreadStart || !note.thread || !announced.insert(note.thread->id).second)
      continue;
    text += "<announcethread>\n" + element(2, "hthreadid", std::to_string(note.thread->id)) +
            (note.stack.empty() ? element(2, "isrootthread", "") : stack_element(note.stack)) +
            "</announcethread>\n\n";
  }
  return text;
}

std::string error(const Finding& finding, const Suppression* entry) {
  std::string text = "<error>\n" + element(2, "unique", fmt::format("{:#x}", finding.id)) +
                     thread_elements(finding.thread) + element(2, "kind", finding.kind_name());
  if (finding.descriptor) {
    text += element(2, "fd", std::to_string(finding.descriptor->number)) +
            optional_element(2, "path", finding.descriptor->path);
  }
  if (finding.leak) {
    text += "  <xwhat>\n" + element(4, "text", finding.headline()) +
            element(4, "leakedbytes", std::to_string(finding.leak->bytes)) +
            element(4, "leakedblocks", std::to_string(finding.leak->blocks)) + "  </xwhat>\n";
  } else if (row_of(finding.kind).suppressed_as.starts_with("Helgrind:")) {
    text += "  <xwhat>\n" + element(4, "text", finding.headline()) +
            element(4, "hthreadid", std::to_string(finding.thread.id)) + "  </xwhat>\n";
  } else {
    text += element(2, "what", finding.headline());
  }
  text += stack_element(finding.stack);
  for (const Note& note : finding.notes) text += note_elements(note);
  if (entry != nullptr) text += suppression_element(*entry);
  return text + "</error>\n\n";
}

std::string client_message(const Thread& thread, std::string_view text, std::span<const Frame> frames) {
  return fmt::format("<clientmsg>\n{}  <text>{}  </text>\n{}</clientmsg>\n\n", thread_elements(thread),
                     escape(text), frames.empty() ? "" : stack_element(frames));
}

std::string fatal_signal(const Death& death) {
  std::string text = "<fatal_signal>\n" + thread_elements(death.thread) +
                     element(2, "signo", std::to_string(death.number)) + element(2, "signame", death.name) +
                     element(2, "sicode", std::to_string(death.code)) +
                     optional_element(2, "event", death.event);
  if (death.address) text += element(2, "siaddr", fmt::format("0x{:X}", *death.address));
  return text + stack_element(death.stack) + "</fatal_signal>\n\n";
}

}  // namespace mylna::findings::xml
