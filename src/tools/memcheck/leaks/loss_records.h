#pragma once

#include <array>
#include <string>
#include <vector>

#include "report/report.h"
#include "tools/memcheck/leaks/leak_search.h"

// The results of a leak search, grouped and worded. Where `before` is given, each figure is followed by its
// change.
namespace mylna::memcheck {

inline constexpr int kLeakKindCount = 4, kHeuristicCount = 5;

struct LeakAmount {
  std::uint64_t bytes = 0, blocks = 0;

  void add(const LeakAmount& other) {
    bytes += other.bytes;
    blocks += other.blocks;
  }
  std::string text(const LeakAmount* before = nullptr) const;
  std::string xml(int indent, const LeakAmount* before = nullptr) const;
  bool operator==(const LeakAmount&) const = default;
};

// The blocks of one kind from one stack.
struct LossRecord {
  options::LeakKind kind;
  toolkit::StackId allocated_at;
  std::uint8_t allocator;
  LeakAmount direct;
  std::uint64_t indirect_bytes = 0;
  std::array<LeakAmount, kHeuristicCount> by_heuristic;

  std::uint64_t total() const { return direct.bytes + indirect_bytes; }
};

struct LeakTotals {
  std::array<LeakAmount, kLeakKindCount> by_kind;
  std::array<LeakAmount, kHeuristicCount> by_heuristic;
  LeakAmount suppressed;

  // The LEAK SUMMARY.
  std::string text(const LeakTotals* before) const;
  std::string xml(const LeakTotals* before) const;
  void add_to_json() const;
};

// Equal for the blocks of one record, in every search.
std::vector<Address> loss_key(options::LeakKind kind, toolkit::StackId allocated_at, std::uint8_t allocator);
// The smallest first.
std::vector<LossRecord> group_into_records(const std::vector<SearchedBlock>& blocks);
report::Report describe_loss(const std::vector<LossRecord>& records, std::size_t index,
                             const LossRecord* before);

}  // namespace mylna::memcheck
