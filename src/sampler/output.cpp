#include "sampler/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "debuginfo/names.h"
#include "profile/pprof_writer.h"

namespace mylna::sampler {
namespace {

using profile::PprofWriter;

// Of a file's segments, the one that holds `address`.
const Elf64_Phdr* segment_at(const CodeObject& object, Address address) {
  if (!object.image()) return nullptr;
  for (const Elf64_Phdr& segment : object.image()->program_headers()) {
    if (segment.p_type == PT_LOAD && Range::sized(segment.p_vaddr, segment.p_memsz).contains(address))
      return &segment;
  }
  return nullptr;
}

// A file appears once, at its own addresses, however many processes loaded it and wherever they did.
std::map<Address, PprofWriter::LocationId> add_locations(PprofWriter& writer, CodeObject& object,
                                                         const NamedStacks& names) {
  const NamedStacks::FramesByAddress& located = names.objects().at(&object);
  std::map<Address, PprofWriter::LocationId> ids;
  std::map<const Elf64_Phdr*, PprofWriter::MappingId> mappings;
  for (const auto& [address, frames] : located) {
    const Elf64_Phdr* segment = segment_at(object, address);
    PprofWriter::MappingId& mapping = mappings[segment];
    if (mapping == 0 && segment != nullptr) {
      mapping = writer.add_mapping(Range::sized(segment->p_vaddr, segment->p_memsz), segment->p_offset,
                                   object.name(), object.image()->build_id());
    } else if (mapping == 0 && address != 0) {
      mapping = writer.add_mapping({page_down(address), page_up(located.rbegin()->first + 1)}, 0,
                                   object.name(), "");
    }
    std::vector<std::string> paths(frames.size());
    std::vector<profile::SourceFrame> source(frames.size());
    for (std::size_t i = 0; i < frames.size(); ++i) {
      paths[i] = frames[i].path();
      source[i] = {frames[i].function, paths[i], static_cast<std::uint32_t>(frames[i].line)};
    }
    ids[address] = writer.add_location(mapping, address, source, names.home_file(&object, frames.back()));
  }
  return ids;
}

// Without addresses, which would tell whoever gets the file where the kernel lies.
std::map<Address, PprofWriter::LocationId> add_kernel_locations(PprofWriter& writer, const CodeObject& kernel,
                                                                const NamedStacks::FramesByAddress& located) {
  std::map<Address, PprofWriter::LocationId> ids;
  const PprofWriter::MappingId mapping =
      located.size() > 1 ? writer.add_mapping({}, 0, kernel.name(), "") : 0;
  for (const auto& [address, frames] : located) {
    const profile::SourceFrame source{frames.back().function};
    ids[address] = writer.add_location(address != 0 ? mapping : 0, 0, {&source, 1});
  }
  return ids;
}

std::string shot_line(const debuginfo::Frame& frame, const CodeObject& object) {
  if (frame.function == object.name()) return frame.function;
  constexpr std::size_t kLongestWholeName = 64;
  const std::string name =
      frame.function.size() > kLongestWholeName ? debuginfo::shorten_name(frame.function) : frame.function;
  const std::string place =
      frame.line != 0 ? fmt::format("{}:{}", frame.file, frame.line) : "in " + object.name();
  return fmt::format("{} ({}){}", name, place, frame.inlined ? " [inlined]" : "");
}

}  // namespace

std::vector<std::string> summary_lines(const Recording& recording, const RunFacts& facts) {
  std::vector<std::string> lines;
  lines.push_back(fmt::format("Sampled {} time with {}, {:.0f} times a second",
                              facts.wall_clock ? "wall" : "CPU", facts.method,
                              std::chrono::duration<double>(1) / facts.period));
  lines.push_back(fmt::format("Samples: {}; lost: {}; stacks cut short: {}; stacks with unknown callers: {}",
                              recording.total(), recording.lost(), recording.total(Stack::End::kCut),
                              recording.total(Stack::End::kBroken)));
  if (!facts.method.ends_with("ptrace") && recording.total(Stack::End::kCut) * 20 > recording.total()) {
    lines.emplace_back("perf events copy at most 64 KiB of a stack; --sample-method=ptrace reads all of it.");
  }
  if (recording.lost() * 20 > static_cast<std::uint64_t>(recording.total())) {
    lines.emplace_back("The sampler could not keep up; lower --sample-rate or raise `ulimit -l`.");
  }
  lines.insert(lines.end(), facts.remarks.begin(), facts.remarks.end());
  return lines;
}

std::string gzipped_pprof(const Recording& recording, const NamedStacks& names, const RunFacts& facts) {
  PprofWriter writer(facts.wall_clock ? "wall" : "cpu", facts.period.count());
  writer.set_time(std::chrono::nanoseconds(facts.start.time_since_epoch()).count(), facts.duration.count());
  for (const std::string& line : summary_lines(recording, facts)) writer.add_comment(line);
  if (!facts.ending.empty()) writer.add_comment(facts.ending);

  std::unordered_map<CodeObject*, std::map<Address, PprofWriter::LocationId>> ids;
  for (const bool main_program : {true, false}) {
    for (const auto& [object, located] : names.objects()) {
      if ((object->name() == facts.executable) != main_program) continue;
      ids[object] = object == &recording.kernel() ? add_kernel_locations(writer, *object, located)
                                                  : add_locations(writer, *object, names);
    }
  }
  std::vector<PprofWriter::LocationId> stack;
  for (const auto& [thread, counts] : recording.counts()) {
    for (const auto& [innermost, count] : counts) {
      stack.clear();
      for (auto id = innermost; id != Recording::kRoot; id = recording.nodes()[id].caller) {
        const CodeLocation location = recording.nodes()[id].location;
        stack.push_back(ids[location.object][location.address]);
      }
      writer.add_sample(stack, count, {thread.process, thread.thread, thread.name, thread.command});
    }
  }
  return writer.gzipped();
}

std::vector<std::string> stack_shots(const Recording& recording, const NamedStacks& names,
                                     std::size_t count) {
  if (count == 0) return {};
  // The recording's tree again, but of printed lines, in which the addresses of one line merge.
  using Line = std::pair<std::size_t, std::string>;  // the caller's line, and the text
  std::map<Line, std::size_t> line_ids;
  std::vector<const Line*> lines{nullptr};
  std::vector<std::size_t> line_of_stack(recording.nodes().size());
  for (std::size_t stack = 1; stack < line_of_stack.size(); ++stack) {
    const auto [caller, location] = recording.nodes()[stack];
    const NamedStacks::Frames& frames = names.frames_at(location);
    std::size_t line = line_of_stack[caller];
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      const auto [entry, is_new] =
          line_ids.try_emplace({line, shot_line(*frame, *location.object)}, lines.size());
      if (is_new) lines.push_back(&entry->first);
      line = entry->second;
    }
    line_of_stack[stack] = line;
  }

  std::map<std::size_t, std::int64_t> samples_by_line;
  for (const auto& [thread, counts] : recording.counts()) {
    for (const auto& [stack, samples] : counts) samples_by_line[line_of_stack[stack]] += samples;
  }
  std::vector<std::pair<std::size_t, std::int64_t>> ranked(samples_by_line.begin(), samples_by_line.end());
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  ranked.resize(std::min(count, ranked.size()));

  std::vector<std::string> shots;
  for (const auto& [innermost, samples] : ranked) {
    std::string text =
        fmt::format("Stack {}: {} of {} samples ({:.1f}%)", shots.size() + 1, samples, recording.total(),
                    100.0 * static_cast<double>(samples) / static_cast<double>(recording.total()));
    for (std::size_t line = innermost; line != 0; line = lines[line]->first) {
      text += fmt::format("\n   {} {}", line == innermost ? "at" : "by", lines[line]->second);
    }
    shots.push_back(std::move(text));
  }
  return shots;
}

}  // namespace mylna::sampler
