#include "tools/callgrind/code_map.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "tools/callgrind/runs.h"
#include "tools/callgrind/thread_area.h"

namespace mylna::callgrind {
namespace {

// Code outside any file has no bounds that we could know, so each such stretch counts as one function.
constexpr std::uint64_t kAnonymousSpan = 16 * kMiB;

constexpr std::size_t kFunctionsBeforePreparing = 8;
constexpr std::uint64_t kBytesPerList = 64, kMaxLists = 4096;

Function::Lists& lists_at(Function& function, Address pc) {
  return function.index[(pc - function.range.start) / kBytesPerList % kMaxLists];
}

std::uint64_t hash_bytes(std::span<const x86::Instruction> instructions, std::uint64_t hash) {
  for (const x86::Instruction& instruction : instructions) {
    for (std::size_t at = 0; at < std::min<std::size_t>(instruction.length, instruction.bytes.size()); ++at)
      hash = mix(hash, instruction.bytes[at]);
  }
  return hash;
}

}  // namespace

std::string nameless(const Function& function) {
  return fmt::format("{:#018x}",
                     function.range.start - (function.module != nullptr ? function.module->bias : 0));
}

CodeMap::CodeMap(const Settings& settings, debuginfo::Symbolizer& symbolizer)
    : settings_(settings), symbolizer_(symbolizer), next_slot_(sizeof(ThreadArea) / sizeof(Count)) {}

void CodeMap::add_module(const guest::Module& module, const debuginfo::ElfImage& image) {
  const debuginfo::Module& place = module;
  const std::string identity = fmt::format("{} {}", image.build_id(), image.bytes().size());
  const std::lock_guard lock(mutex_);
  // A plug-in that is loaded again and again keeps its counters.
  const auto known = std::find_if(objects_.begin(), objects_.end(), [&](const Object& object) {
    return object.module == place && object.identity == identity;
  });
  loaded_[module.range.end] =
      known != objects_.end()
          ? &*known
          : &objects_.emplace_back(Object{place, identity, module.role == guest::Module::Role::kInterpreter,
                                          FunctionBounds(image)});
}

void CodeMap::remove_module(const guest::Module& module) {
  const std::lock_guard lock(mutex_);
  loaded_.erase(module.range.end);
  ++removals_;
}

Function& CodeMap::function_at(Address pc) {
  const std::lock_guard lock(mutex_);
  const auto holder = loaded_.upper_bound(pc);
  if (holder == loaded_.end() || !holder->second->module.range.contains(pc)) return anonymous_function(pc);
  Object& object = *holder->second;
  const Address bias = object.module.bias;
  const auto next = std::upper_bound(object.bounds.starts.begin(), object.bounds.starts.end(), pc - bias);
  const auto [entry, is_new] = object.functions.try_emplace(next[-1]);
  Function& function = entry->second;
  if (!is_new) return function;
  // Another processor reads the debug information while the program runs.
  if (object.functions.size() == kFunctionsBeforePreparing) symbolizer_.prepare(object.module, pc);
  function.module = &object.module;
  function.range = {next[-1] + bias, *next + bias};
  function.in_interpreter = object.is_interpreter;
  function.is_plt = std::any_of(object.bounds.plt.begin(), object.bounds.plt.end(),
                                [&](Range section) { return section.contains(pc - bias); });
  set_up(function);
  return function;
}

Function& CodeMap::anonymous_function(Address pc) {
  Range range = Range::sized(align_down(pc, kAnonymousSpan), kAnonymousSpan);
  const auto above = loaded_.upper_bound(pc);
  if (above != loaded_.end()) range.end = std::min(range.end, above->second->module.range.start);
  if (above != loaded_.begin()) range.start = std::max(range.start, std::prev(above)->first);
  const auto [entry, is_new] = anonymous_.try_emplace(mix(range.start, range.end));
  if (is_new) {
    entry->second.range = range;
    set_up(entry->second);
  }
  return entry->second;
}

void CodeMap::set_up(Function& function) {
  new_functions_.push_back(&function);
  const std::size_t lists = std::min(function.range.size() / kBytesPerList + 1, kMaxLists);
  function.index = {records_.make_array<Function::Lists>(lists), lists};
  if (!settings_.call_graph) return;
  const options::CallgrindOptions& options = settings_.options;
  function.active = take_slots(1);
  function.levels = options.separate_recs;
  function.callers = options.separate_callers;
  function.skipped = function.is_plt && options.skip_plt;
  apply_patterns(function);
  function.levels = std::max(function.levels, 1U);
  function.has_contexts = function.retranslated = function.skipped;
}

void CodeMap::apply_patterns(Function& function) {
  const options::CallgrindOptions& options = settings_.options;
  const auto matches = [&](const std::string& pattern) {
    if (function.name.empty() && function.module != nullptr)
      function.name = symbolizer_.resolve(*function.module, function.range.start).back().function;
    if (function.name.empty()) function.name = nameless(function);
    // A symbol's version need not be given.
    const std::string_view name = function.name;
    return wildcard_match(pattern, name) || wildcard_match(pattern, name.substr(0, name.find('@')));
  };
  const auto any_matches = [&](const std::vector<std::string>& patterns) {
    const std::size_t before = matches_.size();
    for (const std::string& pattern : patterns) {
      if (!function.is_plt && matches(pattern)) matches_.emplace(&pattern, &function);
    }
    return matches_.size() != before;
  };
  function.skipped |= any_matches(options.fn_skip);
  function.toggles = any_matches(options.toggle_collect);
  function.dumps_before = any_matches(options.dump_before);
  function.dumps_after = any_matches(options.dump_after);
  function.zeroes_before = any_matches(options.zero_before);
  for (const auto& [pattern, depth] : options.separate_recs_of) {
    if (matches(pattern)) function.levels = depth;
  }
  for (const auto& [pattern, depth] : options.separate_callers_of) {
    if (matches(pattern)) function.callers = depth;
  }
}

// A function is also looked up when a call of it is translated, which may never be executed.
bool CodeMap::has_run_match(const std::string& pattern) const {
  const auto [first, last] = matches_.equal_range(&pattern);
  return std::any_of(first, last, [](const auto& match) {
    return std::ranges::any_of(match.second->index,
                               [](const Function::Lists& lists) { return lists.runs != nullptr; });
  });
}

Slot CodeMap::take_slots(std::size_t count) {
  require(next_slot_ + count <= kPlaneBytes / sizeof(Count), "the program has more code than can be counted");
  return std::exchange(next_slot_, next_slot_ + count);
}

const Run& CodeMap::run(Function& function, std::span<const x86::Instruction> instructions,
                        std::span<const x86::Instruction> stub) {
  const Address pc = instructions.front().pc;
  const std::uint64_t contents = hash_bytes(stub, hash_bytes(instructions, pc));
  const std::lock_guard lock(mutex_);
  const Run*& list = lists_at(function, pc).runs;
  for (const Run* known = list; known != nullptr; known = known->next_in_list) {
    if (known->contents == contents) return *known;
  }
  Run& run = *records_.make(describe_run(instructions, stub, settings_, records_));
  const bool counts_branch = run.ending == Run::Ending::kBranch && settings_.options.collect_jumps;
  run.slot = take_slots(run.ending == Run::Ending::kRepeat ? 3 : counts_branch ? 2 : 1);
  if (settings_.traced) run.simulated = take_slots(run.steps.size() * Run::kSimulated.size());
  if (settings_.detailed_caches) take_slots(run.steps.size() * Run::kDetailed.size());
  run.function = &function;
  run.contents = contents;
  run.previous = std::exchange(last_run_, &run);
  run.next_in_list = std::exchange(list, &run);
  return run;
}

const CallSite& CodeMap::site(CallSite wanted) {
  const std::lock_guard lock(mutex_);
  const CallSite*& list = lists_at(*wanted.function, wanted.pc).sites;
  for (const CallSite* known = list; known != nullptr; known = known->next_in_list) {
    if (known->pc == wanted.pc && known->target == wanted.target &&
        known->return_address == wanted.return_address && known->buckets == wanted.buckets &&
        known->is_indirect == wanted.is_indirect)
      return *known;
  }
  if (settings_.inline_calls) wanted.slot = take_slots(wanted.target != 0 ? 2 : wanted.buckets);
  wanted.next_in_list = list;
  return *(list = records_.make(wanted));
}

}  // namespace mylna::callgrind
