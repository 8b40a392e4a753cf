#include "tools/memcheck/leaks/loss_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "findings/xml.h"
#include "report/recursion.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck {
namespace {

using options::LeakKind;

constexpr std::array kHeuristicNames{"stdstring", "length64", "newarray", "multipleinheritance", "hashbrown"};

// "definitely lost" in the log, and "definitely_lost" in JSON and XML.
std::string leak_phrase(int kind, char space) {
  std::string phrase(row_of(findings::kind_of(static_cast<LeakKind>(kind))).title);
  phrase[0] = static_cast<char>(std::tolower(phrase[0]));
  std::ranges::replace(phrase, ' ', space);
  return phrase;
}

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

std::string LeakAmount::xml(int indent, const LeakAmount* before) const {
  return findings::xml::element(indent, "bytes", figure(*this, before, &LeakAmount::bytes)) +
         findings::xml::element(indent, "blocks", figure(*this, before, &LeakAmount::blocks));
}

std::string LeakTotals::xml(const LeakTotals* before) const {
  std::string heuristics;
  for (int index = 0; index < kHeuristicCount; ++index) {
    if (by_heuristic[index].blocks == 0) continue;
    heuristics +=
        fmt::format("    <reachable_heuristic>\n      <kind>{}</kind>\n{}    </reachable_heuristic>\n",
                    kHeuristicNames[index],
                    by_heuristic[index].xml(6, before != nullptr ? &before->by_heuristic[index] : nullptr));
  }
  std::string elements;
  for (int kind = 0; kind < kLeakKindCount; ++kind) {
    elements += fmt::format("  <{0}>\n{1}{2}  </{0}>\n", leak_phrase(kind, '_'),
                            by_kind[kind].xml(4, before != nullptr ? &before->by_kind[kind] : nullptr),
                            static_cast<LeakKind>(kind) == LeakKind::kReachable ? heuristics : "");
  }
  return fmt::format("<leak_summary>\n{}  <suppressed>\n{}  </suppressed>\n</leak_summary>\n\n", elements,
                     suppressed.xml(4, before != nullptr ? &before->suppressed : nullptr));
}

std::string LeakTotals::text(const LeakTotals* before) const {
  std::string lines = "LEAK SUMMARY:\n";
  for (int kind = 0; kind < kLeakKindCount; ++kind) {
    lines += fmt::format("{:>18}: {}\n", leak_phrase(kind, ' '),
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
    reporter.set_total(fmt::format("{}_bytes", leak_phrase(kind, '_')), by_kind[kind].bytes);
    reporter.set_total(fmt::format("{}_blocks", leak_phrase(kind, '_')), by_kind[kind].blocks);
  }
}

std::vector<Address> loss_key(LeakKind kind, toolkit::StackId allocated_at, std::uint8_t allocator) {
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
  const LeakAmount* direct_before = before != nullptr ? &before->direct : nullptr;
  const std::string parts =
      record.indirect_bytes == 0
          ? ""
          : fmt::format(" ({} direct, {} indirect)", figure(record.direct, direct_before, &LeakAmount::bytes),
                        figure(record, before, &LossRecord::indirect_bytes));
  report::Report report{
      .kind = findings::kind_of(record.kind),
      .facts = {.detail = fmt::format("{}{} bytes in {} blocks", figure(record, before, &LossRecord::total),
                                      parts, figure(record.direct, direct_before, &LeakAmount::blocks))},
      .thread = tool::Process::identify(*guest::Thread::current()),
      .stack = checker().stack_of(record.allocated_at, record.allocator),
      .leak = report::Leak{record.total(), record.direct.blocks, record.direct.bytes}};
  report.wording = fmt::format("{} in loss record {} of {}", report.headline(), with_commas(index + 1),
                               with_commas(records.size()));
  return report;
}

}  // namespace mylna::memcheck
