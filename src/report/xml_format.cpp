#include "report/xml_format.h"

#include <fmt/core.h>
#include <unistd.h>

#include <climits>

#include "report/suppression_generator.h"

namespace mylna::report::xml {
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

std::string element(int indent, std::string_view name, std::string_view text) {
  return fmt::format("{0:{1}}<{2}>{3}</{2}>\n", "", indent, name, escape(text));
}

std::string optional_element(int indent, std::string_view name, std::string_view text) {
  return text.empty() ? "" : element(indent, name, text);
}

std::string thread_elements(const Thread& thread) {
  return element(2, "tid", std::to_string(thread.id)) + optional_element(2, "threadname", thread.name);
}

std::string stack_element(std::span<const Frame> frames, const options::Options& options) {
  std::string text = "  <stack>\n";
  for (const Frame& frame : classic_part(frames, options)) {
    text += "    <frame>\n" + element(6, "ip", fmt::format("0x{:X}", frame.pc)) +
            optional_element(6, "obj", frame.object) + optional_element(6, "fn", shown_name(frame, options));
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

std::string own_path() {
  char path[PATH_MAX];
  const ssize_t length = readlink("/proc/self/exe", path, sizeof path);
  return length > 0 ? std::string(path, length) : "mylna";
}

}  // namespace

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

std::string head(const Run& run) {
  const options::Options& options = run.options;
  std::string text = "<?xml version=\"1.0\"?>\n\n<valgrindoutput>\n\n<protocolversion>4</protocolversion>\n" +
                     element(0, "protocoltool", run.tool.name) + "\n<preamble>\n";
  for (const std::string& line : run.banner()) text += element(2, "line", line);
  text += fmt::format("</preamble>\n\n<pid>{}</pid>\n<ppid>{}</ppid>\n", getpid(), getppid());
  text += element(0, "tool", run.tool.name) + optional_element(0, "usercomment", options.xml_user_comment);
  text += "\n<args>\n  <vargv>\n" + element(4, "exe", own_path());
  for (const std::string& argument : options.arguments) text += element(4, "arg", argument);
  text += "  </vargv>\n  <argv>\n";
  for (std::size_t i = 0; i < options.command.size(); ++i)
    text += element(4, i == 0 ? "exe" : "arg", options.command[i]);
  return text + "  </argv>\n</args>\n\n";
}

std::string status(std::string_view state, std::string_view time) {
  return fmt::format("<status>\n  <state>{}</state>\n  <time>{} </time>\n</status>\n\n", state, time);
}

std::string error(const Finding& finding, const options::Options& options) {
  const Report& report = finding.report;
  std::string text = "<error>\n" + element(2, "unique", fmt::format("{:#x}", finding.id)) +
                     thread_elements(report.thread) + element(2, "kind", report.kind);
  if (report.descriptor) {
    text += element(2, "fd", std::to_string(report.descriptor->number)) +
            optional_element(2, "path", report.descriptor->path);
  }
  if (report.leak) {
    text += "  <xwhat>\n" + element(4, "text", report.headline) +
            element(4, "leakedbytes", std::to_string(report.leak->bytes)) +
            element(4, "leakedblocks", std::to_string(report.leak->blocks)) + "  </xwhat>\n";
  } else {
    text += element(2, "what", report.headline);
  }
  text += stack_element(finding.frames, options);
  for (std::size_t i = 0; i < report.notes.size(); ++i) {
    text += element(2, "auxwhat", report.notes[i].text);
    if (!finding.note_frames[i].empty()) text += stack_element(finding.note_frames[i], options);
  }
  if (options.gen_suppressions != options::GenSuppressions::kNo) {
    text += suppression_element(exact_suppression(report, classic_part(finding.frames, options)));
  }
  return text + "</error>\n\n";
}

std::string client_message(const Thread& thread, std::string_view text, std::span<const Frame> frames,
                           const options::Options& options) {
  return fmt::format("<clientmsg>\n{}  <text>{}  </text>\n{}</clientmsg>\n\n", thread_elements(thread),
                     escape(text), frames.empty() ? "" : stack_element(frames, options));
}

std::string fatal_signal(const Death& death, const options::Options& options) {
  std::string text =
      "<fatal_signal>\n" + thread_elements(death.signal.thread) +
      element(2, "signo", std::to_string(death.signal.number)) + element(2, "signame", death.name()) +
      element(2, "sicode", std::to_string(death.signal.code)) + optional_element(2, "event", death.event());
  if (death.has_address()) text += element(2, "siaddr", fmt::format("0x{:X}", death.signal.address));
  return text + stack_element(death.frames, options) + "</fatal_signal>\n\n";
}

std::string tail(const Run& run) {
  std::string text = "<errorcounts>\n";
  for (const Finding* finding : run.own_findings()) {
    if (finding->report.leak) continue;
    text += fmt::format("  <pair>\n    <count>{}</count>\n    <unique>{:#x}</unique>\n  </pair>\n",
                        finding->count, finding->id);
  }
  text += "</errorcounts>\n\n<suppcounts>\n";
  for (const Suppression& entry : run.suppressions) {
    if (entry.uses == 0) continue;
    text += fmt::format("  <pair>\n    <count>{}</count>\n{}  </pair>\n", entry.uses,
                        element(4, "name", entry.name));
  }
  return text + "</suppcounts>\n\n</valgrindoutput>\n\n";
}

}  // namespace mylna::report::xml
