#include "tools/memcheck/leaks/leak_search.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <deque>

#include "base/proc_files.h"
#include "base/text.h"
#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/heap/client_blocks.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using options::Heuristic;
using options::LeakKind;
constexpr std::uint64_t kWord = sizeof(Address);

// Which pages the guest has ever touched, so that a terabyte reservation is not read.
class TouchedPages {
 public:
  TouchedPages() : fd_(open_in_proc("thread-self/pagemap", O_RDONLY)) {}
  ~TouchedPages() {
    if (fd_ >= 0) close(fd_);
  }
  TouchedPages(const TouchedPages&) = delete;
  TouchedPages& operator=(const TouchedPages&) = delete;

  bool has(Address page) {
    constexpr std::uint64_t kPresentOrSwapped = 3ULL << 62;
    const std::uint64_t number = page / kPageSize;
    if (number - first_ >= entries_.size()) {
      first_ = number;
      if (pread(fd_, entries_.data(), sizeof entries_, static_cast<off_t>(number * kWord)) != sizeof entries_)
        entries_.fill(kPresentOrSwapped);
    }
    return (entries_[number - first_] & kPresentOrSwapped) != 0;
  }

 private:
  int fd_;
  std::uint64_t first_ = ~0ULL >> 1;
  std::array<std::uint64_t, 2048> entries_{};
};

std::optional<std::uint64_t> defined_word(Address address) {
  return guest::in_guest_space(address, kWord) && shadow::is_defined(address, kWord)
             ? guest::read<std::uint64_t>(address)
             : std::nullopt;
}

// Its first entries lead to code. Some may be null.
bool looks_like_vtable(Address address) {
  constexpr int kEntriesTried = 20;
  const guest::AddressSpace& space = checker().process.space;
  const auto table = space.find(address);
  if (!table || !table->path) return false;
  for (int index = 0; index < kEntriesTried; ++index) {
    const auto entry = guest::read<Address>(address + index * kWord);
    if (entry != 0) return entry && space.allows(Range::sized(*entry, 1), PROT_EXEC);
  }
  return false;
}

// Rust's hash table has its buckets before the pointer, and behind it a control byte for each and a copy of
// the first group of those. A control byte is a bucket's hash, or says that it is empty or deleted.
bool is_hashbrown_table(Range control) {
  constexpr std::uint64_t kGroup = 16;
  constexpr std::uint8_t kEmpty = 0xFF, kDeleted = 0x80;
  const std::uint64_t buckets = control.size() - kGroup;
  if (control.start % kGroup != 0 || control.size() <= kGroup || !std::has_single_bit(buckets)) return false;
  const std::uint64_t copied = std::min(buckets, kGroup);
  using Group = std::array<std::uint8_t, kGroup>;
  const auto first = guest::read<Group>(control.start), last = guest::read<Group>(control.end - kGroup);
  if (!first || !last || !shadow::is_defined(control.start, kGroup)) return false;
  for (std::uint64_t index = 0; index < kGroup; ++index) {
    const std::uint8_t byte = (*first)[index];
    if (index >= copied ? byte != kEmpty : byte != (*last)[kGroup - copied + index]) return false;
    if (byte > kDeleted && byte != kEmpty) return false;
  }
  return *first != Group{};
}

bool explains(Heuristic heuristic, const SearchedBlock& block, Address pointer) {
  if (heuristic == Heuristic::kHashbrown) return is_hashbrown_table({pointer, block.start + block.size});
  const std::uint64_t offset = pointer - block.start;
  const auto first = offset % kWord == 0 ? defined_word(block.start) : std::nullopt;
  if (!first) return false;
  switch (heuristic) {
    case Heuristic::kStdString: {  // length, capacity and a reference count, then the characters
      const auto capacity = offset == 3 * kWord ? defined_word(block.start + kWord) : std::nullopt;
      return capacity && *first <= *capacity && offset + *capacity + 1 == block.size;
    }
    case Heuristic::kLength64: return offset == kWord && *first == block.size - kWord;
    case Heuristic::kNewArray: return offset == kWord && *first != 0 && (block.size - kWord) % *first == 0;
    default: return looks_like_vtable(*first) && looks_like_vtable(defined_word(pointer).value_or(0));
  }
}

class Search {
 public:
  explicit Search(options::Set<Heuristic> heuristics) : shared_(checker()), heuristics_(heuristics) {}

  std::vector<SearchedBlock> run() {
    const toolkit::Heap::Totals totals = shared_.heap.totals();
    blocks_.reserve(totals.allocations - totals.frees);
    own_blocks_ = client_blocks().innermost_live();
    shared_.heap.for_each_live([this](const toolkit::HeapBlock& block) {
      const auto inner = first_own_block_from(block.start);
      const bool is_arena = inner != own_blocks_.end() && block.range().contains(inner->range.start);
      block.record->freed_at = is_arena ? kArena : blocks_.size();
      if (is_arena) return arenas_.push_back(block.range());
      add_block(block.range(), block.record->allocated_at, block.record->allocator);
    });
    for (const ClientBlock& block : own_blocks_) {
      add_block(block.range, block.allocated_at, kClientAllocator);
      candidates_.start = std::min(candidates_.start, block.range.start);
    }
    if (blocks_.empty()) return {};
    scan_roots();
    group_lost_blocks();
    return std::move(blocks_);
  }

  std::vector<Address> pointers_into(Range range) {
    std::vector<Address> places;
    const auto note = [&](Address /*pointer*/, Address place) {
      if (places.empty() || places.back() != place) places.push_back(place);
    };
    candidates_ = range;
    scan_mappings(note);
    shared_.heap.for_each_live([&](const toolkit::HeapBlock& block) { scan(block.range(), true, note); });
    return places;
  }

 private:
  void add_block(Range range, toolkit::StackId allocated_at, std::uint8_t allocator) {
    blocks_.push_back(!unknown_stack_
                          ? SearchedBlock{range.start, range.size(), allocated_at, allocator}
                          : SearchedBlock{range.start, range.size(), *unknown_stack_, kClientAllocator});
  }

  std::vector<ClientBlock>::const_iterator first_own_block_from(Address address) const {
    return std::partition_point(own_blocks_.begin(), own_blocks_.end(), [address](const ClientBlock& block) {
      return std::max(block.range.end, block.range.start + 1) <= address;
    });
  }

  SearchedBlock* block_at(Address pointer) {
    if (const auto own = first_own_block_from(pointer);
        own != own_blocks_.end() && own->range.start <= pointer)
      return &blocks_[blocks_.size() - (own_blocks_.end() - own)];
    const toolkit::HeapBlock found = shared_.heap.find(pointer);
    const bool inside = found.is_live() && pointer - found.start < std::max<std::uint64_t>(found.size, 1);
    return inside && found.record->freed_at != kArena ? &blocks_[found.record->freed_at] : nullptr;
  }

  // Calls `visit` with each aligned, defined word that could point to a block, and with its address.
  template <class Visit>
  void scan(Range range, bool is_anonymous, Visit&& visit) {
    constexpr std::uint64_t kWorthAsking = 256 * kKiB;
    const bool skips_untouched = is_anonymous && range.size() >= kWorthAsking;
    range = {align_up(range.start, kWord), align_down(range.end, kWord)};
    for (Address start = range.start; start < range.end; start = page_down(start) + kPageSize) {
      show_progress();
      const std::uint64_t size = std::min(range.end, page_down(start) + kPageSize) - start;
      if ((skips_untouched && !touched_.has(page_down(start))) || !guest::copy_in(page_.data(), start, size))
        continue;
      for (std::uint64_t index = 0; index < size / kWord; ++index) {
        const Address place = start + index * kWord;
        if (!candidates_.contains(page_[index]) ||
            *reinterpret_cast<const std::uint64_t*>(shadow::of(place)) != 0)
          continue;
        visit(page_[index], place);
        // glibc's header of a thread points to itself, to the second entry of its table of thread-local
        // blocks, and to itself again.
        if (index != 0 && index + 1 < size / kWord && page_[index - 1] == place - kWord &&
            page_[index + 1] == place - kWord)
          visit(page_[index] - 2 * kWord, place);
      }
    }
  }

  void reach(Address pointer, bool is_certain) {
    SearchedBlock* block = block_at(pointer);
    if (block == nullptr) return;
    if (block->kind == LeakKind::kReachable) {
      if (is_certain && pointer == block->start) block->heuristic = SearchedBlock::kNoHeuristic;
      return;
    }
    bool is_start = pointer == block->start;
    for (const Heuristic heuristic : {Heuristic::kStdString, Heuristic::kLength64, Heuristic::kNewArray,
                                      Heuristic::kMultipleInheritance, Heuristic::kHashbrown}) {
      if (is_start || !is_certain || !heuristics_.has(heuristic) || !explains(heuristic, *block, pointer))
        continue;
      is_start = true;
      block->heuristic = static_cast<std::uint8_t>(heuristic);
    }
    const LeakKind kind = is_certain && is_start ? LeakKind::kReachable : LeakKind::kPossible;
    if (std::exchange(block->kind, kind) != kind) enqueue(*block);
  }

  void enqueue(SearchedBlock& block) {
    if (std::exchange(block.queued, true)) return;
    pending_.push_back(&block - blocks_.data());
    __builtin_prefetch(pointer_to(block.start));
    __builtin_prefetch(shadow::of(block.start));
  }

  template <class Visit>
  void drain(Visit&& visit) {
    while (!pending_.empty()) {
      SearchedBlock& block = blocks_[pending_.front()];
      pending_.pop_front();
      block.queued = false;
      scan(Range::sized(block.start, block.size), true,
           [&](Address pointer, Address /*place*/) { visit(block, pointer); });
      ++scanned_;
    }
  }

  template <class Visit>
  void scan_around_own_blocks(Range range, bool is_anonymous, Visit&& visit) {
    for (auto own = first_own_block_from(range.start);
         own != own_blocks_.end() && own->range.start < range.end; ++own) {
      if (own->range.start > range.start) scan({range.start, own->range.start}, is_anonymous, visit);
      range.start = own->range.end;
    }
    if (!range.empty()) scan(range, is_anonymous, visit);
  }

  template <class Visit>
  void scan_mappings(Visit&& visit) {
    for (const guest::Mapping& mapping : shared_.process.space.within(guest::kGuestSpace)) {
      // Reading a device's memory may have effects.
      const bool is_device = mapping.path && mapping.path->starts_with("/dev/") &&
                             !mapping.path->starts_with("/dev/zero") &&
                             !mapping.path->starts_with("/dev/shm/");
      const bool may_hold_pointers =
          mapping.allows(PROT_WRITE) ||
          (mapping.allows(PROT_READ) && !mapping.shared && !mapping.allows(PROT_EXEC));
      if (!may_hold_pointers || mapping.kind == guest::Mapping::Kind::kHeap || is_device) continue;
      // A private page that is not present holds nothing that the program has written.
      scan_around_own_blocks(mapping.range, !mapping.shared, visit);
    }
  }

  void scan_roots() {
    const auto reach_certainly = [this](Address pointer, Address /*place*/) { reach(pointer, true); };
    shared_.process.world.for_each_thread([&](guest::Thread& thread) {
      for (int index = 0; index < x86::kGprCount; ++index) {
        if (registers_of(thread).of(x86::Gpr(index)) == 0) reach(thread.regs.gpr[index], true);
      }
    });
    scan_mappings(reach_certainly);
    for (const Range arena : arenas_) scan_around_own_blocks(arena, true, reach_certainly);
    drain([this](const SearchedBlock& from, Address pointer) {
      reach(pointer, from.kind == LeakKind::kReachable);
    });
  }

  // Each lost block takes the blame for the lost ones that it points to, unless a later one takes it for all
  // of them.
  void group_lost_blocks() {
    for (SearchedBlock& leader : blocks_) {
      if (leader.kind != LeakKind::kDefinite) continue;
      enqueue(leader);
      drain([&](const SearchedBlock& /*from*/, Address pointer) {
        SearchedBlock* block = block_at(pointer);
        if (block == nullptr || block == &leader || block->kind != LeakKind::kDefinite) return;
        block->kind = LeakKind::kIndirect;
        leader.indirect_bytes += block->size + std::exchange(block->indirect_bytes, 0);
        // An earlier leader has been through what it points to, but for a way back to this one.
        if (block > &leader) enqueue(*block);
      });
    }
  }

  // For each piece of memory that is scanned.
  void show_progress() {
    report::Progress& progress = shared_.process.log.progress();
    if (++steps_ % kProgressStep != 0 || !progress.is_due()) return;
    progress.show(fmt::format("searching for leaks: {}% of {} blocks",
                              std::min<std::uint64_t>(100 * scanned_ / (blocks_.size() + 1), 99),
                              with_commas(blocks_.size())));
  }

  static constexpr std::uint64_t kProgressStep = 1 << 12;
  static constexpr toolkit::StackId kArena = ~toolkit::StackId{0};
  Checker& shared_;
  const options::Set<Heuristic> heuristics_;
  // For all blocks, if their own are not kept. Readers of reports expect a frame, so it has one at address 0.
  const std::optional<toolkit::StackId> unknown_stack_ =
      shared_.keeps_allocation_stacks() ? std::nullopt : std::optional(shared_.contexts.with_top(0, 0));
  std::vector<SearchedBlock> blocks_;
  std::vector<ClientBlock> own_blocks_;  // they are the last of blocks_ too
  std::vector<Range> arenas_;            // heap blocks that hold some of those, and count as roots
  Range candidates_ = guest::kHeapZone;
  // Breadth first: a depth-first search would wait for one cache miss after another.
  std::deque<std::uint32_t> pending_;
  TouchedPages touched_;
  std::array<Address, kPageSize / kWord> page_{};
  std::uint64_t scanned_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace

std::vector<SearchedBlock> search_for_leaks(options::Set<Heuristic> heuristics) {
  const std::uint64_t started = cycles_now();
  auto blocks = Search(heuristics).run();
  checker().leak_search_cycles += cycles_now() - started;
  return blocks;
}

std::vector<Address> find_pointers_into(Range range) { return Search({}).pointers_into(range); }

}  // namespace mylna::memcheck
