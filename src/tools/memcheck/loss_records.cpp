#include "tools/memcheck/loss_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "report/recursion.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck {
namespace {

using options::LeakKind;

struct KindNames {
  const char* phrase;
  const char* xml;
  const char* total;
};
constexpr std::array<KindNames, kLeakKindCount> kKindNames{
    {{"definitely lost", "Leak_DefinitelyLost", "definitely_lost"},
     {"indirectly lost", "Leak_IndirectlyLost", "indirectly_lost"},
     {"possibly lost", "Leak_PossiblyLost", "possibly_lost"},
     {"still reachable", "Leak_StillReachable", "still_reachable"}}};

template <class Figures, class Field>
std::string figure(const Figures& now, const Figures* before, Field field) {
  const std::uint64_t value = std::invoke(field, now);
  if (before == nullptr) return with_commas(value);
  const std::uint64_t old = std::invoke(field, *before);
  return fmt::format("{} ({}{})", with_commas(value), value < old ? '-' : '+',
                     with_commas(value < old ? old - value : value - old));
}

std::uint64_t kind_and_function(LeakKind kind, std::uint8_t allocator) {
  return allocator * kLeakKindCount + static_cast<int>(kind);
}

}  // namespace

std::string LeakAmount::text(const LeakAmount* before) const {
  return fmt::format("{} bytes in {} blocks", figure(*this, before, &LeakAmount::bytes),
                     figure(*this, before, &LeakAmount::blocks));
}

std::string LeakTotals::text(const LeakTotals* before) const {
  constexpr std::array kHeuristicNames{"stdstring", "length64", "newarray", "multipleinheritance"};
  std::string lines = "LEAK SUMMARY:\n";
  for (int kind = 0; kind < kLeakKindCount; ++kind) {
    lines += fmt::format("{:>18}: {}\n", kKindNames[kind].phrase,
                         by_kind[kind].text(before != nullptr ? &before->by_kind[kind] : nullptr));
  }
  const char* heading = "                      of which reachable via heuristic:\n";
  for (int index = 0; index < kHeuristicCount; ++index) {
    if (by_heuristic[index].blocks == 0) continue;
    lines +=
        fmt::format("{}{:24}{:19}: {}\n", std::exchange(heading, ""), "", kHeuristicNames[index],
                    by_heuristic[index].text(before != nullptr ? &before->by_heuristic[index] : nullptr));
  }
  return lines + fmt::format("{:>18}: {}\n", "suppressed",
                             suppressed.text(before != nullptr ? &before->suppressed : nullptr));
}

void LeakTotals::add_to_json() const {
  report::Reporter& reporter = checker().process.reporter;
  for (int kind = 0; kind < kLeakKindCount; ++kind) {
    reporter.set_total(fmt::format("{}_bytes", kKindNames[kind].total), by_kind[kind].bytes);
    reporter.set_total(fmt::format("{}_blocks", kKindNames[kind].total), by_kind[kind].blocks);
  }
}

std::vector<Address> loss_key(LeakKind kind, tool::StackId allocated_at, std::uint8_t allocator) {
  const Checker& shared = checker();
  const options::LeakResolution resolution = shared.options.leak_resolution;
  const std::size_t frames =
      std::min(shared.process.options.num_callers, resolution == options::LeakResolution::kLow      ? 2
                                                   : resolution == options::LeakResolution::kMedium ? 4
                                                                                                    : ~0U);
  std::vector<Address> key;
  for (const Address pc : shared.contexts.trace(allocated_at)) {
    report::drop_cycle(key, pc, shared.process.options.merge_recursive_frames, std::identity{});
    key.push_back(pc);
  }
  key.resize(std::min(key.size(), allocator == kClientAllocator ? frames : frames - 1));
  key.push_back(kind_and_function(kind, allocator));
  return key;
}

std::vector<LossRecord> group_into_records(const std::vector<SearchedBlock>& blocks) {
  std::vector<LossRecord> records;
  std::unordered_map<std::uint64_t, std::size_t> by_id;
  std::map<std::vector<Address>, std::size_t> by_frames;
  for (const SearchedBlock& block : blocks) {
    const auto [place, is_new] =
        by_id.try_emplace(kind_and_function(block.kind, block.allocator) << 32 | block.allocated_at);
    if (is_new) {
      place->second =
          by_frames.try_emplace(loss_key(block.kind, block.allocated_at, block.allocator), records.size())
              .first->second;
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

report::Report describe_loss(const std::vector<LossRecord>& records, std::size_t index,
                             const LossRecord* before) {
  const LossRecord& record = records[index];
  const KindNames& names = kKindNames[static_cast<int>(record.kind)];
  const LeakAmount* direct_before = before != nullptr ? &before->direct : nullptr;
  const std::string parts =
      record.indirect_bytes == 0
          ? ""
          : fmt::format(" ({} direct, {} indirect)", figure(record.direct, direct_before, &LeakAmount::bytes),
                        figure(record, before, &LossRecord::indirect_bytes));
  return {.kind = names.xml,
          .headline = fmt::format("{}{} bytes in {} blocks are {} in loss record {} of {}",
                                  figure(record, before, &LossRecord::total), parts,
                                  figure(record.direct, direct_before, &LeakAmount::blocks), names.phrase,
                                  with_commas(index + 1), with_commas(records.size())),
          .thread = tool::Process::identify(*guest::Thread::current()),
          .stack = checker().stack_of(record.allocated_at, record.allocator),
          .suppression_kind = "Memcheck:Leak",
          .leak = report::Leak{record.kind, record.total(), record.direct.blocks, record.direct.bytes}};
}

}  // namespace mylna::memcheck
