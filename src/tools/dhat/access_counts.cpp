#include "tools/dhat/access_counts.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/arena.h"

namespace mylna::dhat {
namespace {

using guest::kHeapZone;
using toolkit::HeapBlock;

// Both tables lie where translated code reaches them through %gs.
Row* fine_entry(Address address) { return pointer_to<Row>(guest::kShadowOffset) + (address >> kFineShift); }
Row* coarse_entry(Address address) {
  return pointer_to<Row>(guest::kShadowOffset) + ((address - kHeapZone.start) >> kCoarseShift);
}
std::size_t fine_table_bytes(Range range) { return (range.size() >> kFineShift) * sizeof(Row); }

std::span<Row> entries_of(const HeapBlock& block, bool is_coarse) {
  const Address last = block.start + std::max<std::uint64_t>(block.size, 1) - 1;
  const auto entry = is_coarse ? coarse_entry : fine_entry;
  return {entry(block.start), entry(last) + 1};
}

bool has_coarse_entries(const HeapBlock& block) {
  return block.size_class == toolkit::Heap::kLarge && *coarse_entry(block.start) != 0;
}

std::uint32_t* steps_of(Address counters, Row row) {
  return pointer_to<std::uint32_t>(counters + kStepsOffset + row);
}

}  // namespace

AccessCounts::AccessCounts() {
  reserve_memory_at(guest::kShadowOffset, address_of(coarse_entry(kHeapZone.end)) - guest::kShadowOffset);
  reserve_memory_at(address_of(fine_entry(kHeapZone.start)), fine_table_bytes(kHeapZone));
}

toolkit::Heap::Settings AccessCounts::heap_settings() {
  constexpr std::size_t kTwoHugePages = 4 * kMiB;
  return {
      .big_block_bytes = UINT64_MAX,
      .on_dense = [](Range region) { madvise(fine_entry(region.start), kTwoHugePages, MADV_HUGEPAGE); },
      .on_vacant = [](Range region) { discard_memory(fine_entry(region.start), fine_table_bytes(region)); }};
}

void AccessCounts::add_thread(guest::Thread& thread) {
  const std::lock_guard lock(mutex_);
  if (unused_counters_.empty()) {
    constexpr std::size_t kBytes = std::size_t{kStepsOffset} + kRowsEnd;
    std::uint8_t* const counters = reserve_memory(kBytes);
    madvise(counters, kBytes, MADV_NOHUGEPAGE);
    unused_counters_.push_back(counters_.emplace_back(address_of(counters)));
  }
  state_of(thread).counters = unused_counters_.back();
  unused_counters_.pop_back();
}

void AccessCounts::remove_thread(guest::Thread& thread) {
  const std::lock_guard lock(mutex_);
  unused_counters_.push_back(std::exchange(state_of(thread).counters, 0));
}

void AccessCounts::attach(const HeapBlock& block, Row plain, Histogram histogram) {
  if (!histogram) {
    std::ranges::fill(entries_of(block, block.size_class == toolkit::Heap::kLarge), plain);
    return;
  }
  Row row = histogram.first;
  for (Row& entry : entries_of(block, false)) entry = std::exchange(row, row + kRowBytes);
}

void AccessCounts::detach(const HeapBlock& block) {
  std::ranges::fill(entries_of(block, has_coarse_entries(block)), 0);
}

void AccessCounts::follow_resize(const HeapBlock& old, const HeapBlock& block, Row plain) {
  const bool is_coarse = has_coarse_entries(old);
  const std::span<Row> before = entries_of(old, is_coarse);
  if (old.start != block.start || before.front() != plain) {
    detach(old);
    return attach(block, plain, {});
  }
  // A buffer that grows a little at a time must not cost its whole size each time.
  const std::span<Row> after = entries_of(block, is_coarse);
  if (after.size() > before.size()) {
    std::ranges::fill(after.subspan(before.size()), plain);
  } else {
    std::ranges::fill(before.subspan(after.size()), 0);
  }
}

void AccessCounts::add(guest::Thread& thread, Row row, Bytes bytes) {
  static_assert(offsetof(Bytes, read) == kReadOffset && offsetof(Bytes, written) == kWrittenOffset);
  Bytes& sum = *pointer_to<Bytes>(state_of(thread).counters + row);
  sum.read += bytes.read;
  sum.written += bytes.written;
}

void AccessCounts::count(guest::Thread& thread, const toolkit::Heap& heap, Range range, int reads,
                         int writes) {
  const HeapBlock block = heap.find(range.start);
  if (!block.is_live() || !block.range().contains(range.start) || state_of(thread).counters == 0) return;
  const std::uint64_t size = std::min(range.end - range.start, block.range().end - range.start);
  const Row row = has_coarse_entries(block) ? *coarse_entry(range.start) : *fine_entry(range.start);
  add(thread, row, {size * reads, size * writes});
  if (row < kFirstHistogramRow) return;
  std::uint32_t* const steps = steps_of(state_of(thread).counters, row) + range.start % kFineBytes;
  steps[0] += reads + writes;
  steps[size] -= reads + writes;
}

AccessCounts::Bytes AccessCounts::sum(Row plain, Histogram histogram) const {
  Bytes sum;
  for (const Address counters : counters_) {
    const auto add_row = [&](Row row) {
      sum.read += pointer_to<Bytes>(counters + row)->read;
      sum.written += pointer_to<Bytes>(counters + row)->written;
    };
    add_row(plain);
    for (Row row = 0; row < histogram.size * kStepBytes; row += kRowBytes) add_row(histogram.first + row);
  }
  return sum;
}

std::vector<profile::AccessRun> AccessCounts::runs_of(Histogram histogram) const {
  std::vector<profile::Cost> counts(histogram.size);
  for (const Address counters : counters_) {
    const std::uint32_t* step = steps_of(counters, histogram.first);
    std::uint32_t running = 0;
    for (profile::Cost& count : counts) count += running += *step++;
  }
  std::vector<profile::AccessRun> runs;
  for (const profile::Cost count : counts) append_run(runs, {1, std::min(count, profile::AccessRun::kMany)});
  return runs;
}

}  // namespace mylna::dhat
