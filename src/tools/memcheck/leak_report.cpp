#include "tools/memcheck/leak_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "tools/memcheck/checker.h"
#include "tools/memcheck/leak_search.h"

namespace mylna::memcheck {
namespace {

using options::LeakKind;
using report::with_commas;

struct Amount {
  std::uint64_t bytes = 0, blocks = 0;

  void add(const Amount& other) {
    bytes += other.bytes;
    blocks += other.blocks;
  }
  std::string text() const {
    return fmt::format("{} bytes in {} blocks", with_commas(bytes), with_commas(blocks));
  }
};

constexpr int kKinds = 4, kHeuristics = 4;

// The blocks of one kind from one stack.
struct LossRecord {
  LeakKind kind;
  tool::StackId allocated_at;
  std::uint8_t allocator;
  Amount direct;
  std::uint64_t indirect_bytes = 0;
  std::array<Amount, kHeuristics> by_heuristic;

  std::uint64_t total() const { return direct.bytes + indirect_bytes; }
};

struct KindNames {
  const char* phrase;
  const char* xml;
  const char* total;
};
constexpr std::array<KindNames, kKinds> kKindNames{
    {{"definitely lost", "Leak_DefinitelyLost", "definitely_lost"},
     {"indirectly lost", "Leak_IndirectlyLost", "indirectly_lost"},
     {"possibly lost", "Leak_PossiblyLost", "possibly_lost"},
     {"still reachable", "Leak_StillReachable", "still_reachable"}}};

std::vector<LossRecord> group_into_records(const std::vector<SearchedBlock>& blocks) {
  const Checker& shared = checker();
  const options::LeakResolution resolution = shared.options.leak_resolution;
  const std::size_t frames =
      std::min(shared.process.options.num_callers, resolution == options::LeakResolution::kLow      ? 2
                                                   : resolution == options::LeakResolution::kMedium ? 4
                                                                                                    : ~0U);
  std::vector<LossRecord> records;
  std::unordered_map<std::uint64_t, std::size_t> by_id;
  std::map<std::vector<Address>, std::size_t> by_frames;
  for (const SearchedBlock& block : blocks) {
    const std::uint64_t kind_and_function = block.allocator * kKinds + static_cast<int>(block.kind);
    const auto [place, is_new] = by_id.try_emplace(kind_and_function << 32 | block.allocated_at);
    if (is_new) {
      std::vector<Address> key = shared.contexts.trace(block.allocated_at);
      key.resize(std::min(key.size(), frames - 1));
      key.push_back(kind_and_function);
      place->second = by_frames.try_emplace(std::move(key), records.size()).first->second;
      if (place->second == records.size())
        records.push_back({block.kind, block.allocated_at, block.allocator});
    }
    LossRecord& record = records[place->second];
    record.direct.add({block.size, 1});
    record.indirect_bytes += block.indirect_bytes;
    if (block.heuristic != SearchedBlock::kNoHeuristic)
      record.by_heuristic[block.heuristic].add({block.size, 1});
  }
  std::stable_sort(records.begin(), records.end(), [](const LossRecord& a, const LossRecord& b) {
    return std::tuple(a.total(), b.kind, a.direct.blocks) < std::tuple(b.total(), a.kind, b.direct.blocks);
  });
  return records;
}

report::Report describe(const LossRecord& record, std::size_t number, std::size_t count,
                        const guest::Thread& thread) {
  const KindNames& names = kKindNames[static_cast<int>(record.kind)];
  const std::string parts = record.indirect_bytes == 0
                                ? ""
                                : fmt::format(" ({} direct, {} indirect)", with_commas(record.direct.bytes),
                                              with_commas(record.indirect_bytes));
  return {.kind = names.xml,
          .headline = fmt::format("{}{} bytes in {} blocks are {} in loss record {} of {}",
                                  with_commas(record.total()), parts, with_commas(record.direct.blocks),
                                  names.phrase, with_commas(number), with_commas(count)),
          .thread = tool::Process::identify(thread),
          .stack = checker().stack_of(record.allocated_at, record.allocator),
          .suppression_kind = "Memcheck:Leak",
          .leak = report::Leak{record.kind, record.total(), record.direct.blocks, record.direct.bytes}};
}

struct LeakTotals {
  std::array<Amount, kKinds> by_kind;
  std::array<Amount, kHeuristics> by_heuristic;
  Amount suppressed;
};

void print_summary(const LeakTotals& totals) {
  constexpr std::array kHeuristicNames{"stdstring", "length64", "newarray", "multipleinheritance"};
  const Checker& shared = checker();
  std::string text = "LEAK SUMMARY:\n";
  for (int kind = 0; kind < kKinds; ++kind)
    text += fmt::format("{:>18}: {}\n", kKindNames[kind].phrase, totals.by_kind[kind].text());
  const char* heading = "                      of which reachable via heuristic:\n";
  for (int heuristic = 0; heuristic < kHeuristics; ++heuristic) {
    if (totals.by_heuristic[heuristic].blocks == 0) continue;
    text += fmt::format("{}{:24}{:19}: {}\n", std::exchange(heading, ""), "", kHeuristicNames[heuristic],
                        totals.by_heuristic[heuristic].text());
  }
  text += fmt::format("{:>18}: {}\n", "suppressed", totals.suppressed.text());
  const bool any = std::any_of(totals.by_kind.begin(), totals.by_kind.end(),
                               [](const Amount& amount) { return amount.blocks != 0; });
  if (shared.options.leak_check != options::LeakCheck::kFull) {
    if (any) text += "Rerun with --leak-check=full to see details of leaked memory\n";
  } else if (totals.by_kind[static_cast<int>(LeakKind::kReachable)].blocks != 0 &&
             !shared.options.show_leak_kinds.has(LeakKind::kReachable)) {
    text +=
        "Reachable blocks (those to which a pointer was found) are not shown.\nTo see them, rerun with: "
        "--leak-check=full --show-leak-kinds=all\n";
  }
  shared.process.log.info(text);
}

void check_for_leaks(guest::Thread& thread) {
  const Checker& shared = checker();
  report::Reporter& reporter = shared.process.reporter;
  const std::vector<LossRecord> records = group_into_records(search_for_leaks(shared.options.heuristics));
  const bool in_full = shared.options.leak_check == options::LeakCheck::kFull;
  const bool has_summary = shared.process.options.verbosity > 0 || !shared.process.options.json_file.empty();
  LeakTotals totals;
  reporter.begin_leak_search();
  for (std::size_t index = 0; index < records.size(); ++index) {
    const LossRecord& record = records[index];
    const bool is_shown = in_full && shared.options.show_leak_kinds.has(record.kind);
    const bool is_error = in_full && shared.options.errors_for_leak_kinds.has(record.kind);
    if (!is_shown && !is_error && !has_summary) continue;
    const report::Report report = describe(record, index + 1, records.size(), thread);
    if (reporter.suppress_leak(report, is_error)) {
      totals.suppressed.add(record.direct);
      continue;
    }
    totals.by_kind[static_cast<int>(record.kind)].add(record.direct);
    for (int heuristic = 0; heuristic < kHeuristics; ++heuristic)
      totals.by_heuristic[heuristic].add(record.by_heuristic[heuristic]);
    if (reporter.leak(report, is_shown, is_error) == report::Verdict::kExit)
      shared.process.obey(report::Verdict::kExit, thread);
  }
  for (int kind = 0; kind < kKinds; ++kind) {
    reporter.set_total(fmt::format("{}_bytes", kKindNames[kind].total), totals.by_kind[kind].bytes);
    reporter.set_total(fmt::format("{}_blocks", kKindNames[kind].total), totals.by_kind[kind].blocks);
  }
  print_summary(totals);
}

}  // namespace

void report_heap_at_exit(guest::Thread& thread) {
  const Checker& shared = checker();
  const options::Options& options = shared.process.options;
  const bool is_heard = options.verbosity > 0 || !options.json_file.empty() ||
                        shared.options.leak_check == options::LeakCheck::kFull;
  if (!is_heard) return;
  Amount in_use;
  shared.heap.for_each_live([&in_use](const tool::HeapBlock& block) { in_use.add({block.size, 1}); });
  const tool::Heap::Totals totals = shared.heap.totals();
  shared.process.log.info(fmt::format(
      "HEAP SUMMARY:\n    in use at exit: {}\n  total heap usage: {} allocs, {} frees, {} bytes allocated\n",
      in_use.text(), with_commas(totals.allocations), with_commas(totals.frees), with_commas(totals.bytes)));
  if (shared.options.leak_check == options::LeakCheck::kNo)
    return shared.process.log.info("For a detailed leak analysis, rerun with: --leak-check=full\n");
  if (in_use.blocks == 0)
    return shared.process.log.info("All heap blocks were freed -- no leaks are possible\n");
  check_for_leaks(thread);
}

}  // namespace mylna::memcheck
