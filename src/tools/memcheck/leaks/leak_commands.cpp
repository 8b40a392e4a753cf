#include "tools/memcheck/leaks/leak_commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "guest/memory.h"
#include "options/value.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/heap/client_blocks.h"
#include "tools/memcheck/leaks/leak_report.h"
#include "tools/memcheck/monitor_commands.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using guest::Thread;
using options::LeakKind;
using tool::CommandWords;
using Change = LeakQuery::Change;

// Changed only with the world stopped.
LeakFindings last_findings;
std::uint64_t frees_at_last_search;

std::uint64_t frees_so_far() { return checker().heap.totals().frees + client_blocks().totals().frees; }

void search_and_remember(Thread& thread, LeakQuery query) {
  query.previous = &last_findings;
  last_findings = check_for_leaks(thread, query);
  std::sort(last_findings.blocks.begin(), last_findings.blocks.end(),
            [](const SearchedBlock& a, const SearchedBlock& b) { return a.start < b.start; });
  frees_at_last_search = frees_so_far();
}

unsigned take_set(CommandWords& words, std::string_view members) {
  return options::Value{words.take(), members}.word_bits();
}

class BlockLister {
 public:
  explicit BlockLister(std::uint64_t limit) : left_(limit) {
    for (const LossRecord& record : last_findings.records)
      numbers_.emplace(loss_key(record.kind, record.allocated_at, record.allocator), numbers_.size() + 1);
  }

  std::string list(std::size_t number) {
    std::string text = loss_record_text(last_findings.records, number - 1);
    for (const SearchedBlock& block : last_findings.blocks) {
      if (left_ == 0) break;
      if (block.kind == last_findings.records[number - 1].kind && number_of(block) == number)
        text += tree_of(block);
    }
    return text;
  }

 private:
  std::size_t number_of(const SearchedBlock& block) const {
    return numbers_.at(loss_key(block.kind, block.allocated_at, block.allocator));
  }

  static const SearchedBlock* indirectly_lost_at(Address pointer) {
    const auto& blocks = last_findings.blocks;
    const auto after =
        std::partition_point(blocks.begin(), blocks.end(),
                             [pointer](const SearchedBlock& block) { return block.start <= pointer; });
    if (after == blocks.begin()) return nullptr;
    const SearchedBlock& block = *std::prev(after);
    const bool inside = pointer - block.start < std::max<std::uint64_t>(block.size, 1);
    return inside && block.kind == LeakKind::kIndirect ? &block : nullptr;
  }

  // The block, and below it those that are lost with it.
  std::string tree_of(const SearchedBlock& root) {
    constexpr std::size_t kDeepestIndent = 40;
    std::string text;
    std::set<const SearchedBlock*> seen{&root};
    for (std::vector<std::pair<const SearchedBlock*, std::size_t>> pending{{&root, 0}};
         !pending.empty() && left_ != 0; --left_) {
      const auto [block, depth] = pending.back();
      pending.pop_back();
      text += fmt::format("{}0x{:X}[{}]", std::string(2 * std::min(depth, kDeepestIndent), ' '), block->start,
                          block->size);
      text += depth == 0 ? "\n" : fmt::format(" indirect loss record {}\n", number_of(*block));
      if (root.kind != LeakKind::kDefinite && root.kind != LeakKind::kIndirect) continue;
      for (Address word = align_down(block->start + block->size, 8) - 8; word >= block->start; word -= 8) {
        const SearchedBlock* lost = shadow::is_defined(word, 8)
                                        ? indirectly_lost_at(guest::read<Address>(word).value_or(0))
                                        : nullptr;
        if (lost != nullptr && seen.insert(lost).second) pending.emplace_back(lost, depth + 1);
      }
    }
    return text;
  }

  std::uint64_t left_;
  std::map<std::vector<Address>, std::size_t> numbers_;
};

std::uint64_t take_limit(CommandWords& words) {
  if (words.empty() || words.take_one_of({"limited", "unlimited"}) == "unlimited") return UINT64_MAX;
  return words.take_number("limit");
}

}  // namespace

void check_leaks_on_request(Thread& thread, bool summary_only, std::uint64_t change) {
  const guest::StoppedWorld stopped(checker().process.world, thread);
  LeakQuery query = LeakQuery::of_options(!summary_only);
  if (change <= static_cast<std::uint64_t>(Change::kNew)) query.change = static_cast<Change>(change);
  search_and_remember(thread, query);
}

std::array<std::uint64_t, 4> last_leak_counts(bool of_blocks) {
  const LeakTotals& totals = last_findings.totals;
  const auto count = [of_blocks](const LeakAmount& amount) {
    return of_blocks ? amount.blocks : amount.bytes;
  };
  const auto of_kind = [&](LeakKind kind) { return count(totals.by_kind[static_cast<int>(kind)]); };
  return {of_kind(LeakKind::kDefinite) + of_kind(LeakKind::kIndirect), of_kind(LeakKind::kPossible),
          of_kind(LeakKind::kReachable), count(totals.suppressed)};
}

std::string leak_check_command(Thread& thread, CommandWords& words) {
  const options::FilePattern tree_file("xtleak.kcg.%p.%n");
  std::string text;
  LeakQuery query{.in_full = true,
                  .shown = options::LeakKinds::of(LeakKind::kDefinite, LeakKind::kPossible),
                  .heuristics = checker().options.heuristics,
                  .change = Change::kIncreased,
                  .answer = &text};
  while (!words.empty()) {
    const std::string_view word =
        words.take_one_of({"full", "summary", "xtleak", "kinds", "reachable", "possibleleak", "definiteleak",
                           "heuristics", "increased", "changed", "new", "any", "unlimited", "limited"});
    if (word == "full" || word == "summary") query.in_full = word == "full";
    if (word == "xtleak") query.tree_file = &tree_file;
    if (word == "kinds") query.shown = {take_set(words, "definite|indirect|possible|reachable|all|none")};
    if (word == "reachable") query.shown = options::kAllLeakKinds;
    if (word == "possibleleak")
      query.shown = options::LeakKinds::of(LeakKind::kDefinite, LeakKind::kPossible);
    if (word == "definiteleak") query.shown = options::LeakKinds::of(LeakKind::kDefinite);
    if (word == "heuristics")
      query.heuristics = {
          take_set(words, "stdstring|length64|newarray|multipleinheritance|hashbrown|all|none")};
    if (word == "increased") query.change = Change::kIncreased;
    if (word == "changed") query.change = Change::kChanged;
    if (word == "new") query.change = Change::kNew;
    if (word == "any") query.change = Change::kAny;
    if (word == "limited") query.limit = words.take_number("limit");
  }
  search_and_remember(thread, query);
  return text;
}

std::string block_list_command(CommandWords& words) {
  const std::string_view numbers = words.take();
  const std::size_t dots = numbers.find("..");
  const std::uint64_t first = CommandWords(numbers.substr(0, dots)).take_number("loss record number");
  const std::uint64_t last =
      dots == numbers.npos ? first : CommandWords(numbers.substr(dots + 2)).take_number("loss record number");
  const std::size_t count = last_findings.records.size();
  if (first == 0 || first > count)
    throw Error(fmt::format("the last leak_check found {} loss records", count));
  if (frees_so_far() != frees_at_last_search)
    throw Error("blocks have been freed since the last leak_check: run it again");
  BlockLister lister(take_limit(words));
  std::string text;
  for (std::uint64_t number = first; number <= std::min(last, count); ++number) text += lister.list(number);
  return text;
}

std::string who_points_at_command(Thread& thread, Range range) {
  if (range.start == 0 || range.empty())
    throw Error("who_points_at needs an address and a length that are not 0");
  std::string text = range.size() == 1
                         ? fmt::format("Searching for pointers to {:#x}\n", range.start)
                         : fmt::format("Searching for pointers pointing in {} bytes from {:#x}\n",
                                       range.size(), range.start);
  const auto target = [range](Address pointer) {
    return pointer == range.start
               ? fmt::format("points at {:#x}", pointer)
               : fmt::format("interior points at {} bytes inside {:#x}", pointer - range.start, range.start);
  };
  for (const Address place : find_pointers_into(range)) {
    text += fmt::format("*{:#x} {}\n{}", place, target(guest::read<Address>(place).value_or(0)),
                        address_description(thread, place));
  }
  constexpr std::array kNames{"RAX", "RCX", "RDX", "RBX", "RSP", "RBP", "RSI", "RDI",
                              "R8",  "R9",  "R10", "R11", "R12", "R13", "R14", "R15"};
  checker().process.world.for_each_thread([&](const Thread& each) {
    for (int index = 0; index < x86::kGprCount; ++index) {
      if (range.contains(each.regs.gpr[index]))
        text +=
            fmt::format("tid {} register {} {}\n", each.number, kNames[index], target(each.regs.gpr[index]));
    }
  });
  return text;
}

}  // namespace mylna::memcheck
