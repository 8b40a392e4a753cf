#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>
#include <unordered_map>

#include "base/error.h"
#include "debuginfo/names.h"
#include "findings/xml.h"

namespace mylna::findings::xml {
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

Thread thread_in(pugi::xml_node parent) {
  return {parent.child("tid").text().as_uint(1), parent.child_value("threadname")};
}

// An inlined frame has the address of its host. So has a recursive call, which repeats the same frames.
void mark_inlined(std::span<Frame> frames) {
  const auto same = [](const Frame& a, const Frame& b) {
    return a.function == b.function && a.line == b.line;
  };
  while (!frames.empty()) {
    const auto end =
        std::ranges::find_if(frames, [&](const Frame& frame) { return frame.pc != frames[0].pc; });
    const std::span<Frame> run(frames.begin(), end);
    std::size_t period = 1;
    while (run.size() % period != 0 || !std::equal(run.begin() + period, run.end(), run.begin(), same))
      ++period;
    for (std::size_t i = 0; i < run.size(); ++i) run[i].inlined = (i + 1) % period != 0;
    frames = frames.subspan(run.size());
  }
}

// The entry of --gen-suppressions, if there is one, has the symbols that the stack lacks.
Frames frames_in(pugi::xml_node stack, pugi::xml_node suppression = {}) {
  std::unordered_map<std::string, std::string> symbols;
  for (const pugi::xml_node node : suppression.children("sframe")) {
    const std::string symbol = node.child_value("fun");
    if (std::string name = debuginfo::demangle(symbol); name != symbol) symbols[std::move(name)] = symbol;
  }
  Frames frames;
  for (const pugi::xml_node node : stack.children("frame")) {
    frames.push_back({{.pc = number_in(node, "ip"),
                       .object = node.child_value("obj"),
                       .function = node.child_value("fn"),
                       .linkage_name = symbols[node.child_value("fn")],
                       .directory = node.child_value("dir"),
                       .file = node.child_value("file"),
                       .line = node.child("line").text().as_int()}});
  }
  mark_inlined(frames);
  classify_shown(frames);
  return frames;
}

std::string raw_suppression(pugi::xml_node suppression) {
  const std::string text = suppression.child_value("rawtext");
  const std::size_t start = text.find('{');
  const std::size_t end = text.rfind('}');
  return start < end && end != std::string::npos ? text.substr(start, end + 1 - start) + '\n' : "";
}

Note note_in(pugi::xml_node sentence) {
  Note note{sentence_of(sentence)};
  if (const pugi::xml_node thread = sentence.child("hthreadid")) {
    note.role = Role::kOtherThread;
    note.thread = {thread.text().as_uint()};
  }
  return note;
}

// Helgrind tells where a thread was made once, before the first error that names it.
using ThreadStarts = std::unordered_map<unsigned, Frames>;

Finding finding_in(pugi::xml_node error, const ThreadStarts& starts) {
  Finding finding;
  std::string headline;
  std::vector<unsigned> threads;
  const pugi::xml_node suppression = error.child("suppression");
  for (const pugi::xml_node node : error.children()) {
    const std::string_view tag = node.name();
    if (tag == "what" || tag == "xwhat") {
      headline += (headline.empty() ? "" : " ") + sentence_of(node);
    } else if (tag == "auxwhat" || tag == "xauxwhat") {
      finding.notes.push_back(note_in(node));
    } else if (tag == "stack" && finding.notes.empty() && finding.stack.empty()) {
      finding.stack = frames_in(node, suppression);
    } else if (tag == "stack") {
      if (finding.notes.empty() || !finding.notes.back().stack.empty()) finding.notes.emplace_back();
      finding.notes.back().stack = frames_in(node);
    }
    for (const pugi::xml_node id : node.children("hthreadid")) threads.push_back(id.text().as_uint());
  }
  for (const unsigned id : threads) {
    if (!starts.contains(id)) continue;
    finding.notes.push_back(
        {fmt::format("Thread #{} was created", id), starts.at(id), Role::kThreadStart, Thread{id}});
  }
  finding.read_headline(error.child_value("kind"), std::move(headline));
  finding.id = number_in(error, "unique");
  finding.thread = thread_in(error);
  finding.suppression = raw_suppression(suppression);
  const pugi::xml_node amounts = error.child("xwhat");
  if (finding.leak) finding.leak = {number_in(amounts, "leakedbytes"), number_in(amounts, "leakedblocks")};
  if (const pugi::xml_node fd = error.child("fd"))
    finding.descriptor = {fd.text().as_int(), error.child_value("path")};
  return finding;
}

Death death_in(pugi::xml_node signal) {
  Death death{.number = signal.child("signo").text().as_int(),
              .name = signal.child_value("signame"),
              .code = signal.child("sicode").text().as_int(),
              .event = signal.child_value("event"),
              .thread = thread_in(signal),
              .stack = frames_in(signal.child("stack"))};
  if (signal.child("siaddr")) death.address = number_in(signal, "siaddr");
  return death;
}

Document document_in(pugi::xml_node root) {
  const pugi::xml_node argv = root.child("args").child("argv");
  Document document{root.child_value("protocoltool"), number_in(root, "pid"), {argv.child_value("exe")}};
  for (const pugi::xml_node argument : argv.children("arg"))
    document.command.emplace_back(argument.child_value());
  std::unordered_map<std::uint64_t, std::uint64_t> counts;
  for (const pugi::xml_node list : root.children("errorcounts")) {
    for (const pugi::xml_node pair : list.children("pair"))
      counts[number_in(pair, "unique")] = number_in(pair, "count");
  }
  ThreadStarts starts;
  for (const pugi::xml_node thread : root.children("announcethread")) {
    if (const pugi::xml_node stack = thread.child("stack"))
      starts[thread.child("hthreadid").text().as_uint()] = frames_in(stack);
  }
  for (const pugi::xml_node error : root.children("error")) {
    Finding& finding = document.findings.emplace_back(finding_in(error, starts));
    finding.count = finding.leak ? 1 : std::max<std::uint64_t>(1, counts[finding.id]);
  }
  // A forked child that shares its parent's file may have died as well.
  for (const pugi::xml_node signal : root.children("fatal_signal")) {
    if (document.death) document.findings.push_back(document.death->as_finding());
    document.death = death_in(signal);
  }
  return document;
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
Document parse_document(std::string_view text, std::string_view name, std::size_t first_line) {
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
  if (!tool.empty() && tool != "memcheck" && tool != "helgrind" && tool != "drd" && tool != "none") {
    throw Error(fmt::format("{}: this is a report of {}; only Memcheck's, Helgrind's and DRD's can be read",
                            name, tool));
  }
  Document process = document_in(root);
  process.file = name;
  process.breaks_off = !complete;
  process.reached_error_limit =
      text.find(fmt::format("<!-- {} -->", kErrorLimitNotice)) != std::string_view::npos;
  return process;
}

}  // namespace

std::vector<Document> read(std::string_view bytes, std::string_view name) {
  std::size_t start = bytes.find(kRootStart);
  if (start == std::string_view::npos) {
    throw Error(fmt::format("{}: this is not a Memcheck report: it has no {} element", name, kRootStart));
  }
  std::vector<Document> processes;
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

}  // namespace mylna::findings::xml
