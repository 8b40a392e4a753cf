// Memcheck's XML, protocol 4 and later.

#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>
#include <unordered_map>

#include "base/error.h"
#include "viewer/findings/readers.h"

namespace mylna::findings {
namespace {

constexpr std::string_view kRootStart = "<valgrindoutput>";
constexpr std::string_view kRootEnd = "</valgrindoutput>";

std::uint64_t number_in(pugi::xml_node parent, const char* name) {
  return parent.child(name).text().as_ullong();
}

// <what> holds its text, and <xwhat> holds it in a child.
std::string sentence_of(pugi::xml_node node) {
  return node.child("text") ? node.child_value("text") : node.child_value();
}

std::vector<Frame> xml_frames(pugi::xml_node stack) {
  std::vector<Frame> frames;
  for (const pugi::xml_node node : stack.children("frame")) {
    frames.push_back({.address = number_in(node, "ip"),
                      .function = node.child_value("fn"),
                      .object = node.child_value("obj"),
                      .file = path_in(node.child_value("dir"), node.child_value("file")),
                      .line = number_in(node, "line")});
  }
  return frames;
}

std::string raw_suppression(pugi::xml_node suppression) {
  const std::string text = suppression.child_value("rawtext");
  const std::size_t start = text.find('{');
  const std::size_t end = text.rfind('}');
  return start < end && end != std::string::npos ? text.substr(start, end + 1 - start) : "";
}

Finding xml_finding(pugi::xml_node error) {
  Finding finding{.kind = error.child_value("kind")};
  for (const pugi::xml_node node : error.children()) {
    const std::string_view tag = node.name();
    if (tag == "what" || tag == "xwhat") {
      finding.what += (finding.what.empty() ? "" : " ") + sentence_of(node);
      finding.leaked_bytes += number_in(node, "leakedbytes");
      finding.leaked_blocks += number_in(node, "leakedblocks");
    } else if (tag == "auxwhat" || tag == "xauxwhat") {
      finding.sections.push_back({.title = sentence_of(node)});
    } else if (tag == "stack") {
      if (!finding.sections.back().frames.empty()) finding.sections.emplace_back();
      finding.sections.back().frames = xml_frames(node);
    } else if (tag == "suppression") {
      finding.suppression = raw_suppression(node);
    }
  }
  return finding;
}

ProcessReport xml_process(pugi::xml_node root) {
  const pugi::xml_node argv = root.child("args").child("argv");
  ProcessReport process{.pid = number_in(root, "pid"), .command = argv.child_value("exe")};
  for (const pugi::xml_node argument : argv.children("arg")) {
    process.command += fmt::format(" {}", argument.child_value());
  }
  std::unordered_map<std::uint64_t, std::uint64_t> counts;
  for (const pugi::xml_node list : root.children("errorcounts")) {
    for (const pugi::xml_node pair : list.children("pair"))
      counts[number_in(pair, "unique")] = number_in(pair, "count");
  }
  for (const pugi::xml_node error : root.children("error")) {
    Finding& finding = process.findings.emplace_back(xml_finding(error));
    if (!finding.is_leak()) finding.count = std::max<std::uint64_t>(1, counts[number_in(error, "unique")]);
  }
  for (const pugi::xml_node signal : root.children("fatal_signal")) {
    process.findings.push_back(fatal_signal(number_in(signal, "signo"), signal.child_value("signame"),
                                            signal.child_value("event"), xml_frames(signal.child("stack"))));
  }
  return process;
}

// The end of the last whole element that matters, in a report that breaks off.
std::size_t whole_part(std::string_view text) {
  std::size_t end = kRootStart.size();
  for (const std::string_view tag : {"</error>", "</fatal_signal>", "</errorcounts>", "</args>"}) {
    const std::size_t at = text.rfind(tag);
    if (at != std::string_view::npos) end = std::max(end, at + tag.size());
  }
  return end;
}

// `text` begins with the root's start tag.
ProcessReport parse_document(std::string_view text, std::string_view name, std::size_t first_line) {
  const std::size_t end = text.rfind(kRootEnd);
  const std::size_t whole = whole_part(text);
  const bool complete = end != std::string_view::npos && end >= whole;
  std::string mended(text.substr(0, complete ? end : whole));
  // A forked child that shares its parent's file closes the root as well.
  for (std::size_t at = 0; (at = mended.find(kRootEnd, at)) != std::string::npos;) {
    mended.replace(at, kRootEnd.size(), kRootEnd.size(), ' ');
  }
  mended += kRootEnd;

  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(mended.data(), mended.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) {
    const std::string_view before = std::string_view(mended).substr(0, result.offset);
    throw Error(fmt::format("{}:{}: malformed XML: {}", name,
                            first_line + std::count(before.begin(), before.end(), '\n'),
                            result.description()));
  }
  const pugi::xml_node root = document.document_element();
  const std::string_view tool = root.child_value("protocoltool");
  if (!tool.empty() && tool != "memcheck") {
    throw Error(fmt::format("{}: this is a report of {}; only Memcheck's can be read", name, tool));
  }
  ProcessReport process = xml_process(root);
  process.file = name;
  process.complete = complete;
  return process;
}

}  // namespace

std::vector<ProcessReport> parse_xml_report(std::string_view bytes, std::string_view name) {
  std::size_t start = bytes.find(kRootStart);
  if (start == std::string_view::npos) {
    throw Error(fmt::format("{}: this is not a Memcheck report: it has no {} element", name, kRootStart));
  }
  std::vector<ProcessReport> processes;
  std::size_t line = 1 + std::count(bytes.begin(), bytes.begin() + start, '\n');
  while (start != std::string_view::npos) {
    const std::size_t next = bytes.find(kRootStart, start + 1);
    const std::string_view document = bytes.substr(start, next - start);
    processes.push_back(parse_document(document, name, line));
    line += std::count(document.begin(), document.end(), '\n');
    start = next;
  }
  return processes;
}

}  // namespace mylna::findings
