// Source files and machine code, with costs in the margin.

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "viewer/disassembly.h"
#include "viewer/text/cost_columns.h"
#include "viewer/text/reports.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

using profile::CodeCost;
using profile::FileId;
using profile::NodeId;

constexpr std::size_t kDefaultDisassembled = 5;

// A table whose rows are a margin of costs, a line number or address, and text.
class AnnotatedTable {
 public:
  AnnotatedTable(const Analysis& analysis, const char* place_title) : analysis_(analysis) {
    add_cost_columns(table_, analysis);
    add_stack_columns(table_);
    table_.add_number_column(place_title);
    table_.add_text_column("");
  }

  void add_plain(std::string place, std::string_view text) { add({}, {}, std::move(place), text); }

  void add_code(std::span<const CodeCost> codes, std::string place, std::string_view text,
                Address shift = 0) {
    profile::Costs self;
    profile::Costs inclusive;
    for (const CodeCost& code : codes) {
      profile::add_costs(self, code.self);
      profile::add_costs(inclusive, code.inclusive);
    }
    if (std::count(self.begin(), self.end(), 0) == std::ssize(self)) self.clear();
    add(self, inclusive, std::move(place), text);
    for (const CodeCost& code : codes) {
      add_calls(code.calls);
      add_jumps(code, shift);
    }
  }

  std::string text() const { return table_.text(); }

 private:
  void add(profile::CostSpan costs, profile::CostSpan on_stack, std::string place, std::string_view text) {
    table_.add_row(cost_cells(analysis_, costs) + stack_cells(analysis_, on_stack) +
                   Cells{std::move(place), printable(text)});
  }

  void add_calls(std::vector<profile::SiteCall> calls) {
    std::stable_sort(calls.begin(), calls.end(), [&](const auto& a, const auto& b) {
      return analysis_.costs_more(a.inclusive, b.inclusive);
    });
    for (const profile::SiteCall& call : calls)
      add(call.inclusive, {}, "", "=> " + call_label(analysis_, call.callee, call.calls));
  }

  void add_jumps(const CodeCost& code, Address shift) {
    const bool by_line = code.position.address == 0;
    for (const profile::SiteJump& jump : code.jumps) {
      if (by_line && jump.target.file == code.position.file && jump.target.line == code.position.line)
        continue;
      const std::string target =
          by_line ? analysis_.line_label(jump.target) : fmt::format("{:#x}", jump.target.address + shift);
      add_plain("", fmt::format("-> {} (taken {}{})", target,
                                jump.conditional ? with_commas(jump.taken) + " of " : "",
                                counted(jump.executed, "time")));
    }
  }

  const Analysis& analysis_;
  Table table_;
};

// Marks the items within `context` of one that is marked already.
std::vector<bool> with_context(const std::vector<bool>& marked, std::size_t context) {
  std::vector<bool> shown(marked.size());
  std::size_t next = 0;
  for (std::size_t i = 0; i < marked.size(); ++i) {
    if (!marked[i]) continue;
    for (next = std::max(next, i - std::min(i, context)); next < marked.size() && next <= i + context; ++next)
      shown[next] = true;
  }
  return shown;
}

std::string annotated_file(const Analysis& analysis, std::span<const CodeCost> costs,
                           const SourceFiles::Lines& lines) {
  std::vector<bool> has_cost(lines.size());
  for (const CodeCost& code : costs) {
    if (code.position.line >= 1 && code.position.line <= lines.size())
      has_cost[code.position.line - 1] = true;
  }
  const std::vector<bool> shown = with_context(has_cost, analysis.settings().context);

  AnnotatedTable table(analysis, "line");
  auto next = costs.begin();
  if (next != costs.end() && next->position.line == 0)
    table.add_code({next++, 1}, "", "(code without a line)");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (has_cost[i]) {
      table.add_code({next++, 1}, std::to_string(i + 1), lines[i]);
    } else if (shown[i]) {
      table.add_plain(std::to_string(i + 1), lines[i]);
    } else if (i > 0 && shown[i - 1]) {
      table.add_plain("...", "");
    }
  }
  for (; next != costs.end(); ++next) {
    table.add_code({next, 1}, std::to_string(next->position.line),
                   "(past the end: the file has changed since the build)");
  }
  return table.text();
}

// Each with the path to read it from; the user's first, then the hottest.
std::vector<std::pair<FileId, std::string>> files_to_annotate(const Analysis& analysis,
                                                              SourceFiles& sources) {
  const profile::NameTable& files = analysis.profile().files;
  std::vector<std::pair<FileId, std::string>> chosen;
  std::vector<bool> is_chosen(files.size());
  const auto choose = [&](FileId file, std::string_view path) {
    if (file != 0 && !is_chosen[file]) chosen.emplace_back(file, path);
    is_chosen[file] = true;
  };
  for (const std::string& typed : analysis.settings().annotated_files) {
    bool known = false;
    for (FileId file = 1; file < files.size(); ++file) {
      if (!names_same_file(typed, files[file])) continue;
      choose(file, sources.lines(files[file]) != nullptr ? files[file] : typed);
      known = true;
    }
    if (!known) throw Error(fmt::format("--annotate={}: the profile has no such source file", typed));
  }
  if (!analysis.settings().annotate_hot_files) return chosen;

  std::vector<bool> hot(analysis.graph().nodes.size());
  for (const NodeId id : analysis.hot_nodes(analysis.settings().inclusive)) {
    choose(analysis.node(id).file, files[analysis.node(id).file]);
    hot[id] = id != analysis.graph().loader;
  }
  // Code from headers, where the profile does not name inlined functions; and the callers in samples.
  for (const CodeCost& line : profile::costs_by_line(analysis.profile(), analysis.graph(), hot)) {
    choose(line.position.file, files[line.position.file]);
  }
  if (analysis.profile().sampled()) {
    for (const NodeId id : analysis.hot_nodes(true))
      choose(analysis.node(id).file, files[analysis.node(id).file]);
  }
  return chosen;
}

// The real functions to list. An inlined function that the user names stands for those that hold it.
std::vector<NodeId> functions_to_disassemble(const Analysis& folded) {
  const profile::Profile& profile = folded.profile();
  const Settings& settings = folded.settings();
  std::vector<bool> chosen(folded.graph().nodes.size());
  for (const std::string& pattern : settings.disassembled_functions) {
    bool known = false;
    for (profile::FunctionId id = 0; id < profile.functions().size(); ++id) {
      const NodeId node = folded.graph().node_of[id];
      const std::string_view name = profile.name_of(id);
      if (node == profile::kNone || !(wildcard_match(pattern, name) || wildcard_match(pattern + "(*", name)))
        continue;
      chosen[node] = known = true;
    }
    if (!known) throw Error(fmt::format("--disassemble={}: the profile has no such function", pattern));
  }
  if (settings.disassemble_hot_functions) {
    std::vector<NodeId> hot = folded.hot_nodes(settings.inclusive);
    std::erase(hot, folded.graph().loader);
    hot.resize(std::min(hot.size(), settings.top.value_or(kDefaultDisassembled)));
    for (const NodeId id : hot) chosen[id] = true;
  }
  std::vector<NodeId> ranked = folded.ranked_nodes(false);
  std::erase_if(ranked, [&](NodeId id) { return !chosen[id]; });
  return ranked;
}

std::string annotated_listing(const Analysis& analysis, const Listing& listing, SourceFiles& sources) {
  const std::vector<ListedInstruction>& instructions = listing.instructions;
  std::vector<bool> has_cost;
  for (const ListedInstruction& instruction : instructions) has_cost.push_back(!instruction.costs.empty());
  const std::vector<bool> shown = with_context(has_cost, analysis.settings().context);

  AnnotatedTable table(analysis, "address");
  profile::Position source_line;
  const ListedInstruction* previous = nullptr;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (!shown[i]) continue;
    const ListedInstruction& instruction = instructions[i];
    if (previous != nullptr && previous->address + previous->size != instruction.address &&
        listing.problem.empty())
      table.add_plain("...", "");
    previous = &instruction;
    const profile::Position position = has_cost[i] ? instruction.costs.front().position : source_line;
    if (position.line != 0 && (position.line != source_line.line || position.file != source_line.file)) {
      table.add_plain("", fmt::format("# {}  {}", analysis.line_label(position),
                                      sources.line(analysis.profile().files[position.file], position.line)));
      source_line = position;
    }
    table.add_code(instruction.costs, fmt::format("{:#x}", instruction.file_address), "  " + instruction.text,
                   instruction.file_address - instruction.address);
  }
  return (listing.problem.empty() ? "" : printable(listing.problem) + '\n') + table.text();
}

}  // namespace

std::string annotated_sources(const Analysis& analysis, SourceFiles& sources) {
  const auto chosen = files_to_annotate(analysis, sources);
  if (chosen.empty()) return "";
  const profile::NameTable& files = analysis.profile().files;
  std::vector<bool> wanted(files.size());
  for (const auto& [file, path] : chosen) wanted[file] = sources.lines(path) != nullptr;
  const std::vector<CodeCost> lines =
      profile::costs_by_file_line(analysis.profile(), analysis.graph(), wanted);

  std::string text;
  std::string missing;
  for (const auto& entry : chosen) {
    const FileId file = entry.first;
    if (!wanted[file]) {
      missing += printable(files[file]) + '\n';
      continue;
    }
    const auto first = std::partition_point(lines.begin(), lines.end(),
                                            [&](const CodeCost& line) { return line.position.file < file; });
    const auto last = std::partition_point(first, lines.end(),
                                           [&](const CodeCost& line) { return line.position.file == file; });
    if (first != last)
      text += heading("Source: " + printable(files[file])) +
              annotated_file(analysis, {first, last}, *sources.lines(entry.second));
  }
  return missing.empty() ? text
                         : text + heading("Source files not found (-I names a folder to look in)") + missing;
}

std::string annotated_instructions(const Analysis& analysis, SourceFiles& sources) {
  const Settings& settings = analysis.settings();
  const profile::Profile& profile = analysis.profile();
  if (!settings.disassemble_hot_functions && settings.disassembled_functions.empty()) return "";
  if (!profile.has_addresses) throw Error("--disassemble needs addresses: profile with --dump-instr=yes");

  profile::View view = analysis.graph().view;
  view.fold_inlined = true;
  const Analysis folded(profile, settings, view);
  const std::vector<NodeId> functions = functions_to_disassemble(folded);
  std::vector<bool> wanted(folded.graph().nodes.size());
  for (const NodeId id : functions) wanted[id] = true;
  const std::vector<CodeCost> costs = profile::costs_by_instruction(profile, folded.graph(), wanted);

  Disassembler disassembler(profile, settings.include_folders);
  std::string text;
  for (const NodeId id : functions) {
    const auto first = std::partition_point(costs.begin(), costs.end(),
                                            [&](const CodeCost& code) { return code.node < id; });
    const auto last =
        std::partition_point(first, costs.end(), [&](const CodeCost& code) { return code.node == id; });
    text += heading("Instructions: " + folded.function_label(id));
    text += annotated_listing(folded, disassembler.list(folded.node(id).object, {first, last}), sources);
  }
  return text;
}

}  // namespace mylna::viewer
