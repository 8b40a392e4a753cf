#include <fmt/core.h>

#include "viewer/html/frames.h"
#include "viewer/html/sections.h"

namespace mylna::html {
namespace {

std::size_t intern_frame(FrameTable& frames, const findings::Frame& frame) {
  const std::string name = frame.function.empty() ? fmt::format("0x{:X}", frame.pc) : frame.function;
  return frames.intern(name, frame.file.empty() || frame.file[0] == '/' ? frame.file : frame.path(),
                       std::max(frame.line, 0), frame.object);
}

void add_stack(Json& json, FrameTable& frames, std::string title, const std::vector<Address>& locks,
               const findings::Frames& stack) {
  if (!locks.empty()) title += (title.empty() ? "" : ". ") + findings::locks_held(locks);
  json.begin_object().field("title", title).field("own", findings::first_user_index(stack));
  json.key("frames").begin_array();
  for (const findings::Frame& frame : stack) json.value(intern_frame(frames, frame));
  json.end_array().end_object();
}

void add_finding(Json& json, FrameTable& frames, const findings::MergedFinding& finding) {
  const std::string_view title = row_of(finding.kind).title;
  json.begin_object()
      .field("kind", finding.kind_name())
      .field("title", title.empty() ? finding.kind_name() : title);
  json.field("what", finding.headline()).field("count", finding.count).field("processes", finding.processes);
  json.field("suppression", finding.suppression).field("alsoHidden", finding.also_hidden);
  if (finding.leak) {
    json.key("leak").begin_object().field("bytes", finding.leak->bytes);
    json.field("blocks", finding.leak->blocks).end_object();
  }
  const findings::Frame* origin = finding.origin();
  json.field("origin", origin ? static_cast<std::int64_t>(intern_frame(frames, *origin)) : -1);
  json.key("stacks").begin_array();
  add_stack(json, frames, "", finding.locks, finding.stack);
  for (const findings::Note& note : finding.notes) {
    const bool holds_locks = note.role == findings::Role::kOtherThread;
    add_stack(json, frames, note.text, holds_locks ? note.locks : std::vector<Address>(), note.stack);
  }
  json.end_array().end_object();
}

}  // namespace

ChunkId findings_section(findings::MergedReport report, Chunks& chunks, Sources& sources) {
  findings::add_suppressions(report);
  FrameTable frames(sources);
  Json json;
  json.begin_object().field("processes", report.processes).field("warnings", report.warnings);
  json.key("findings").begin_array();
  for (const findings::MergedFinding& finding : report.findings) add_finding(json, frames, finding);
  json.end_array().field("frames", frames.rows()).end_object();
  return chunks.add(json, Chunks::Place::kEarly);
}

}  // namespace mylna::html
