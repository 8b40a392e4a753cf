#include "tools/memcheck/leaks/leak_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "toolkit/stacks/stack_tree.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/heap/client_blocks.h"

namespace mylna::memcheck {
namespace {

using options::LeakKind;

// For each record, its figures in the previous search. Those that have gone since are added, empty.
std::vector<LossRecord> match_with_previous(std::vector<LossRecord>& records, const LeakQuery& query) {
  std::map<std::vector<Address>, LossRecord> previous;
  for (const LossRecord& old : query.previous->records) {
    if (old.direct.blocks != 0) previous.emplace(loss_key(old.kind, old.allocated_at, old.allocator), old);
  }
  std::vector<LossRecord> before;
  for (const LossRecord& record : records) {
    const auto old = previous.extract(loss_key(record.kind, record.allocated_at, record.allocator));
    before.push_back(old ? old.mapped() : LossRecord{});
  }
  if (query.change != LeakQuery::Change::kChanged) return before;
  for (const auto& [key, old] : previous) {
    records.insert(records.begin(), {old.kind, old.allocated_at, old.allocator});
    before.insert(before.begin(), old);
  }
  return before;
}

bool has_changed(LeakQuery::Change change, const LossRecord& now, const LossRecord& before) {
  if (change == LeakQuery::Change::kNew) return before.direct.blocks == 0;
  if (change == LeakQuery::Change::kChanged)
    return now.direct != before.direct || now.total() != before.total();
  return now.direct.bytes > before.direct.bytes || now.direct.blocks > before.direct.blocks ||
         now.indirect_bytes > before.indirect_bytes;
}

std::vector<profile::Event> leak_events() {
  return {{"RB", "Reachable Bytes"},
          {"PB", "Possibly lost Bytes"},
          {"IB", "Indirectly lost Bytes"},
          {"DB", "Definitely lost Bytes (direct plus indirect)"},
          {"DIB", "Definitely Indirectly lost Bytes (subset of DB)"},
          {"RBk", "reachable Blocks"},
          {"PBk", "Possibly lost Blocks"},
          {"IBk", "Indirectly lost Blocks"},
          {"DBk", "Definitely lost Blocks"}};
}

profile::Costs leak_costs(const LossRecord& record) {
  constexpr int kIndirectPart = 4, kFirstBlocks = 5;
  const int column = kLeakKindCount - 1 - static_cast<int>(record.kind);
  profile::Costs costs(kFirstBlocks + kLeakKindCount);
  costs[column] = record.total();
  costs[kIndirectPart] = record.indirect_bytes;
  costs[kFirstBlocks + column] = record.direct.blocks;
  return costs;
}

std::string leak_advice(const LeakTotals& totals, const LeakQuery& query) {
  const bool any = std::any_of(totals.by_kind.begin(), totals.by_kind.end(),
                               [](const LeakAmount& amount) { return amount.blocks != 0; });
  if (!query.in_full) {
    return !any                      ? ""
           : query.answer != nullptr ? "To see details of leaked memory, give 'full' arg to leak_check\n"
                                     : "Rerun with --leak-check=full to see details of leaked memory\n";
  }
  if (totals.by_kind[static_cast<int>(LeakKind::kReachable)].blocks == 0 ||
      query.shown.has(LeakKind::kReachable))
    return {};
  return fmt::format(
      "Reachable blocks (those to which a pointer was found) are not shown.\nTo see them, {}\n",
      query.answer != nullptr ? "add 'reachable any' args to leak_check"
                              : "rerun with: --leak-check=full --show-leak-kinds=all");
}

}  // namespace

LeakQuery LeakQuery::of_options(bool in_full) {
  const options::MemcheckOptions& options = checker().options;
  return {in_full, options.show_leak_kinds, options.errors_for_leak_kinds, options.heuristics};
}

std::string loss_record_text(const std::vector<LossRecord>& records, std::size_t index,
                             const LossRecord* before) {
  const report::Report report = describe_loss(records, index, before);
  return fmt::format("{}\n{}\n", report.headline(), checker().process.reporter.format_stack(report.stack));
}

LeakFindings check_for_leaks(guest::Thread& thread, const LeakQuery& query) {
  const tool::Process& process = checker().process;
  LeakFindings found{search_for_leaks(query.heuristics)};
  found.records = group_into_records(found.blocks);
  const bool compares = query.change != LeakQuery::Change::kAny;
  const auto before = compares ? match_with_previous(found.records, query) : std::vector<LossRecord>();
  const bool needs_totals =
      query.previous != nullptr || process.options.verbosity > 0 || !process.options.json_file.empty();
  toolkit::StackTree tree(process, leak_events());
  std::vector<std::size_t> answered;
  process.reporter.begin_leak_search();
  for (std::size_t index = 0; index < found.records.size(); ++index) {
    const LossRecord& record = found.records[index];
    const bool is_wanted = query.in_full && (!compares || has_changed(query.change, record, before[index]));
    const bool is_shown = is_wanted && query.shown.has(record.kind);
    const bool is_error = is_wanted && query.errors.has(record.kind) && record.direct.blocks != 0;
    if (!is_shown && !is_error && !needs_totals) continue;
    if (report::Progress& progress = process.log.progress(); progress.is_due()) {
      progress.show(fmt::format("naming leaks: {} of {} records", with_commas(index),
                                with_commas(found.records.size())));
    }
    const report::Report report = describe_loss(found.records, index, compares ? &before[index] : nullptr);
    if (process.reporter.suppress_leak(report, is_error)) {
      found.totals.suppressed.add(record.direct);
      continue;
    }
    found.totals.by_kind[static_cast<int>(record.kind)].add(record.direct);
    for (int heuristic = 0; heuristic < kHeuristicCount; ++heuristic)
      found.totals.by_heuristic[heuristic].add(record.by_heuristic[heuristic]);
    const bool is_logged = query.tree_file == nullptr && query.answer == nullptr;
    if (is_shown && !is_logged)
      query.tree_file != nullptr ? tree.add(report.stack, leak_costs(record)) : answered.push_back(index);
    if (process.reporter.leak(report, is_shown && is_logged, is_error) == report::Verdict::kExit)
      process.obey(report::Verdict::kExit, thread);
  }
  found.totals.add_to_json();
  if (process.options.xml && query.answer == nullptr)
    process.reporter.xml_summary(found.totals.xml(compares ? &query.previous->totals : nullptr));

  std::string text;
  for (const std::size_t index : std::span(answered).last(std::min(answered.size(), query.limit)))
    text += loss_record_text(found.records, index, compares ? &before[index] : nullptr) + '\n';
  if (query.tree_file != nullptr) text += tree.write("xtree leak report", *query.tree_file) + '\n';
  text += found.totals.text(compares ? &query.previous->totals : nullptr) + leak_advice(found.totals, query);
  query.answer != nullptr ? void(*query.answer = text) : process.log.info(text);
  return found;
}

std::string write_memory_tree(const options::FilePattern& file) {
  const Checker& shared = checker();
  std::map<toolkit::StackId, toolkit::MemoryTree::Amount> live;
  const auto add = [&](toolkit::StackId at, std::uint64_t size) {
    live[at].bytes += static_cast<std::int64_t>(size);
    ++live[at].blocks;
  };
  shared.heap.for_each_live(
      [&](const toolkit::HeapBlock& block) { add(block.record->allocated_at, block.size); });
  for (const ClientBlock& block : client_blocks().innermost_live())
    add(block.allocated_at, block.range.size());
  return shared.memory_tree.write(live, file);
}

void report_heap_at_exit(guest::Thread& thread) {
  const Checker& shared = checker();
  const options::Options& options = shared.process.options;
  if (options.xtree_memory != options::XtreeMemory::kNone)
    shared.process.log.info(write_memory_tree(options.xtree_memory_file));
  const bool in_full = shared.options.leak_check == options::LeakCheck::kFull;
  if (options.verbosity == 0 && options.json_file.empty() && !in_full) return;
  LeakAmount in_use;
  shared.heap.for_each_live([&in_use](const toolkit::HeapBlock& block) { in_use.add({block.size, 1}); });
  for (const ClientBlock& block : client_blocks().innermost_live()) in_use.add({block.range.size(), 1});
  const toolkit::Heap::Totals heap = shared.heap.totals(), own = client_blocks().totals();
  shared.process.log.info(fmt::format(
      "HEAP SUMMARY:\n    in use at exit: {}\n  total heap usage: {} allocs, {} frees, {} bytes allocated\n",
      in_use.text(), with_commas(heap.allocations + own.allocations), with_commas(heap.frees + own.frees),
      with_commas(heap.bytes + own.bytes)));
  if (options.xml) {
    shared.process.reporter.xml_summary(fmt::format(
        "<heap_summary>\n  <memory_in_use_at_exit>\n{}  </memory_in_use_at_exit>\n  <total_heap_usage>\n"
        "    <allocs>{}</allocs>\n    <frees>{}</frees>\n    <bytes_allocated>{}</bytes_allocated>\n"
        "  </total_heap_usage>\n</heap_summary>\n\n<all_heap_blocks_freed>{}</all_heap_blocks_freed>\n\n",
        in_use.xml(4), with_commas(heap.allocations + own.allocations), with_commas(heap.frees + own.frees),
        with_commas(heap.bytes + own.bytes), in_use.blocks == 0));
  }
  LeakQuery query = LeakQuery::of_options(in_full);
  if (shared.options.xtree_leak) {
    query.shown = options::kAllLeakKinds;
    query.tree_file = &shared.options.xtree_leak_file;
  } else if (shared.options.leak_check == options::LeakCheck::kNo) {
    return shared.process.log.info("For a detailed leak analysis, rerun with: --leak-check=full\n");
  } else if (in_use.blocks == 0) {
    return shared.process.log.info(shared.has_opaque_heap
                                       ? "The heap was not checked -- leaks are possible\n"
                                       : "All heap blocks were freed -- no leaks are possible\n");
  }
  check_for_leaks(thread, query);
}

}  // namespace mylna::memcheck
