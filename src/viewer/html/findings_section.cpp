#include <fmt/core.h>

#include "viewer/html/frames.h"
#include "viewer/html/sections.h"

namespace mylna::html {
namespace {

std::size_t intern_frame(FrameTable& frames, const findings::Frame& frame) {
  const std::string name = frame.function.empty() ? fmt::format("0x{:X}", frame.address) : frame.function;
  return frames.intern(name, frame.file, frame.line, frame.object);
}

void add_finding(Json& json, FrameTable& frames, const findings::Finding& finding) {
  json.begin_object().field("kind", finding.kind).field("what", finding.what).field("count", finding.count);
  json.field("processes", finding.processes).field("suppression", findings::suppression_for(finding));
  if (finding.is_leak()) {
    json.key("leak").begin_object().field("bytes", finding.leaked_bytes);
    json.field("blocks", finding.leaked_blocks).end_object();
  }
  const findings::Frame* origin = findings::origin_of(finding);
  json.field("origin", origin ? static_cast<std::int64_t>(intern_frame(frames, *origin)) : -1);
  json.key("stacks").begin_array();
  for (const findings::Section& section : finding.sections) {
    json.begin_object().field("title", section.title).field("own", findings::own_frame(section.frames));
    json.key("frames").begin_array();
    for (const findings::Frame& frame : section.frames) json.value(intern_frame(frames, frame));
    json.end_array().end_object();
  }
  json.end_array().end_object();
}

}  // namespace

ChunkId findings_section(const findings::MergedReport& report, Chunks& chunks, Sources& sources) {
  FrameTable frames(sources);
  Json json;
  json.begin_object().field("processes", report.processes).field("warnings", report.warnings);
  json.key("findings").begin_array();
  for (const findings::Finding& finding : report.findings) add_finding(json, frames, finding);
  json.end_array().field("frames", frames.rows()).end_object();
  return chunks.add(json, Chunks::Place::kEarly);
}

}  // namespace mylna::html
