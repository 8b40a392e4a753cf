#include "toolkit/heap/heap.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/arena.h"

namespace mylna::toolkit {
namespace {

// Classes step by 16 bytes up to kFineLimit, then by an eighth of a power of two.
constexpr std::uint64_t kFineLimit = 1024;
constexpr int kFineClasses = kFineLimit / Heap::kMinAlignment;
// Without red zones a block may fill its slot, and its record must hold that size.
constexpr std::uint64_t kLargestSlot = 120 * kKiB;
static_assert(kLargestSlot >> BlockRecord::kSizeBits == 0);
constexpr std::uint64_t kMiddlingSlot = 32 * kKiB;
constexpr std::uint64_t kSmallZoneBytes = 256 * kGiB;
constexpr std::uint64_t kRecordCount = kSmallZoneBytes / Heap::kMinAlignment;
constexpr std::uint64_t kBatchBytes = 64 * kKiB;
constexpr int kClassShift = 56;
constexpr int kCachedSlots = 63;
constexpr int kSiteBits = 11;
constexpr std::uint8_t kEarlyBlocks = 16;  // of each site in each thread

int class_of(std::uint64_t slot_size) {
  if (slot_size <= kFineLimit)
    return static_cast<int>((slot_size + Heap::kMinAlignment - 1) / Heap::kMinAlignment);
  const int log = static_cast<int>(std::bit_width(slot_size - 1)) - 1;
  return kFineClasses + 8 * (log - 10) + static_cast<int>((slot_size - 1) >> (log - 3) & 7) + 1;
}

std::uint64_t slot_size_of(int size_class) {
  if (size_class <= kFineClasses) return size_class * Heap::kMinAlignment;
  const int step = size_class - kFineClasses - 1;
  return (9ULL + step % 8) << (7 + step / 8);
}

// Fewer of the larger slots are cached, so that idle threads hold little.
std::uint64_t cache_limit(int size_class) {
  return size_class <= kFineClasses ? kCachedSlots : size_class <= kFineClasses + 24 ? 16 : 4;
}

}  // namespace

class Heap::Cache {
 public:
  struct Slots {
    std::uint64_t count;
    std::array<Address, kCachedSlots> address;
  };

  Totals totals;
  Batch* batch;
  std::array<Slots, kClassCount> slots;
  std::array<std::uint8_t, 1 << kSiteBits> blocks_by_site;
};

Heap::Heap(guest::AddressSpace& space, Settings settings)
    : space_(space),
      settings_(std::move(settings)),
      spans_(reinterpret_cast<Span**>(
          reserve_memory((guest::kHeapZone.size() >> kGranuleLog) * sizeof(Address)))),
      small_zone_{Range::sized(guest::kHeapZone.start, kSmallZoneBytes), guest::kHeapZone.start},
      large_zone_{{small_zone_.range.end, guest::kHeapZone.end}, small_zone_.range.end},
      records_(reinterpret_cast<BlockRecord*>(reserve_memory(kRecordCount * sizeof(BlockRecord)))),
      early_bytes_left_(static_cast<std::int64_t>(settings_.early_bytes)) {
  small_zone_.vacant.add(small_zone_.range);
  // A zone's first granule stays empty, so that an underrun of its first block is no fault.
  large_zone_.vacant.add({large_zone_.range.start + kGranule, large_zone_.range.end});
  unused_records_.add({0, kRecordCount});
  prefer_huge_pages(records_, 64 * kGiB);
}

Heap::Cache* Heap::open_cache() {
  const std::lock_guard lock(mutex_);
  if (closed_caches_.empty()) {
    // The only other thread is waiting for this one to start.
    if (caches_.size() == 1) has_threads_ = true;
    auto* cache = reinterpret_cast<Cache*>(reserve_memory(sizeof(Cache)));
    cache->batch = new Batch{};
    return caches_.emplace_back(cache);
  }
  Cache* cache = closed_caches_.back();
  closed_caches_.pop_back();
  return cache;
}

void Heap::close_cache(Cache* cache) {
  const std::lock_guard lock(mutex_);
  closed_caches_.push_back(cache);
}

void Heap::list_spares(Span& span) {
  std::vector<Span*>& spans = spans_with_spares_[span.size_class];
  span.place = static_cast<std::uint32_t>(spans.size());
  spans.push_back(&span);
}

[[gnu::noinline]] bool Heap::refill(Cache& cache, int size_class) {
  const std::lock_guard lock(mutex_);
  std::vector<Span*>& spans = spans_with_spares_[size_class];
  if (spans.empty() && !carve_span(size_class, slot_size_of(size_class))) return false;
  Cache::Slots& slots = cache.slots[size_class];
  const std::uint64_t wanted = cache_limit(size_class);
  std::uint64_t taken = 0;
  while (taken < wanted && !spans.empty()) {
    Span& span = *spans.back();
    for (std::uint64_t word = 0; taken < wanted && span.spare_count != 0; ++word) {
      for (std::uint64_t& bits = span.spare_bits[word]; bits != 0 && taken < wanted; bits &= bits - 1) {
        const std::uint64_t index = 64 * word + std::countr_zero(bits);
        __builtin_prefetch(&span.records[index], 1);
        slots.address[taken++] = span.start + index * span.slot_size;
        --span.spare_count;
      }
    }
    if (span.spare_count == 0) spans.pop_back();
  }
  slots.count = taken;
  std::reverse(slots.address.data(), slots.address.data() + taken);  // they are taken from the end
  return true;
}

// Slots are the quicker, but cost the tool memory whether they are used or not. So a program that piles up
// blocks without writing to them gets large ones.
[[gnu::noinline]] bool Heap::is_class_unwritten(const Cache& cache, int size_class) {
  constexpr std::uint64_t kSmallHeap = 16 * kMiB;
  if (!settings_.is_unwritten || cache.slots[size_class].count != 0) return false;
  const std::lock_guard lock(mutex_);
  if (span_bytes_ < kSmallHeap || !spans_with_spares_[size_class].empty()) return false;
  const HeapBlock sample = find(latest_span_[size_class]);
  return sample.is_live() && sample.size_class == size_class && settings_.is_unwritten(sample.range());
}

[[gnu::noinline]] std::uint64_t Heap::take_early_gap(std::uint8_t& count, std::uint64_t slot_size) {
  constexpr std::uint64_t kLargestEarly = 16 * kKiB, kLeastGap = 256;
  if (early_bytes_left_.load(std::memory_order_relaxed) <= 0) count = kEarlyBlocks - 1;
  ++count;
  // Powers of two, so that they open few classes.
  const std::uint64_t wide = std::bit_ceil(slot_size + std::max(slot_size, kLeastGap));
  if (slot_size > kLargestEarly || early_bytes_left_.fetch_sub(static_cast<std::int64_t>(wide)) <= 0)
    return 0;
  return wide - slot_size;
}

HeapBlock Heap::allocate(Cache& cache, std::uint64_t size, std::uint64_t alignment, std::uint64_t offset,
                         std::uint64_t site) {
  if (size >= guest::kHeapZone.size() || alignment > kGiB) return {};
  const std::uint64_t most_padding =
      std::max(alignment, kMinAlignment) - kMinAlignment + -offset % kMinAlignment;
  std::uint64_t slot_size = std::max<std::uint64_t>(size, 1) + 2 * settings_.red_zone + most_padding;
  std::uint8_t& count = cache.blocks_by_site[site * 0x9E3779B97F4A7C15 >> (64 - kSiteBits)];
  const std::uint64_t early_gap = count < kEarlyBlocks ? take_early_gap(count, slot_size) : 0;
  slot_size += early_gap;
  HeapBlock block;
  std::uint64_t padding = 0;
  if ((slot_size > kMiddlingSlot &&
       (slot_size > kLargestSlot || is_class_unwritten(cache, class_of(slot_size)))) ||
      most_padding >> BlockRecord::kPaddingBits != 0) [[unlikely]] {
    block = allocate_large(size, alignment, offset);
    if (!block) return {};
  } else {
    const int size_class = class_of(slot_size);
    Cache::Slots& slots = cache.slots[size_class];
    if (slots.count == 0 && !refill(cache, size_class)) return {};
    const Address slot = slots.address[--slots.count];
    const Span& span = *span_at(slot);
    padding = -(slot + settings_.red_zone + offset) & (alignment - 1);
    block = {slot + settings_.red_zone + padding, size, &span.records[span.index_of(slot)], span.size_class};
    // After the quarantine, nothing of a slot is in any cache.
    constexpr std::uint64_t kAhead = 4;
    const Address upcoming = slots.address[slots.count - std::min(slots.count, kAhead)] + settings_.red_zone;
    __builtin_prefetch(pointer_to(upcoming), 1);
    if (settings_.red_zone != 0) __builtin_prefetch(pointer_to(upcoming + guest::kShadowOffset), 1);
  }
  *block.record = BlockRecord{.small_size = static_cast<std::uint32_t>(size),
                              .is_early = early_gap != 0,
                              .padding = static_cast<std::uint32_t>(padding),
                              .allocated_at = 0,
                              .freed_at = 0,
                              .state = BlockRecord::State::kLive};
  ++cache.totals.allocations;
  cache.totals.bytes += size;
  return block;
}

[[gnu::noinline]] HeapBlock Heap::allocate_large(std::uint64_t size, std::uint64_t alignment,
                                                 std::uint64_t offset) {
  // Whoever overruns a large block often does so by a row. The gap takes addresses, but no memory.
  const std::uint64_t gap = settings_.red_zone == 0 ? 0 : std::clamp(size / 8, kPageSize, 16 * kMiB);
  const std::uint64_t bytes = align_up(size + 2 * settings_.red_zone + alignment + gap, kGranule);
  // Filling it may call the OOM killer, so the engine gets the chance to save a profile first.
  constexpr std::uint64_t kHuge = 32 * kMiB;
  if (size >= kHuge && guest::Thread::current() != nullptr) guest::Thread::current()->interrupt();
  const std::lock_guard lock(mutex_);
  const auto start = place_large(bytes);
  if (!start) return {};
  Span& span = open_span(Range::sized(*start, bytes), bytes, kLarge);
  span.first_block += -(span.first_block + offset) & (alignment - 1);
  span.large_size = size;
  return {span.first_block, size, span.records, kLarge};
}

bool Heap::resize(HeapBlock& block, std::uint64_t size) {
  if (size > slot_of(block).end - settings_.red_zone - block.start) return false;
  if (block.size_class == kLarge) span_at(block.start)->large_size = size;
  block.record->small_size = static_cast<std::uint32_t>(size);
  resized_by_.fetch_add(static_cast<std::int64_t>(size - block.size), std::memory_order_relaxed);
  block.size = size;
  return true;
}

void Heap::zero(const HeapBlock& block) {
  const Range pages{page_up(block.start), page_down(block.start + block.size)};
  if (block.size < kWorthDiscarding) {
    std::memset(pointer_to(block.start), 0, block.size);
    return;
  }
  std::memset(pointer_to(block.start), 0, pages.start - block.start);
  discard_memory(pointer_to(pages.start), pages.size());
  std::memset(pointer_to(pages.end), 0, block.start + block.size - pages.end);
}

void Heap::move_contents(Range from, Address to) {
  if (from.size() < kWorthDiscarding) {
    std::memcpy(pointer_to(to), pointer_to(from.start), from.size());
    return;
  }
  for (std::uint64_t done = 0; done < from.size(); done += kPageSize) {
    const std::uint64_t size = std::min(kPageSize, from.size() - done);
    if (std::memcmp(pointer_to(to + done), pointer_to(from.start + done), size) != 0)
      std::memcpy(pointer_to(to + done), pointer_to(from.start + done), size);
  }
}

Range Heap::slot_of(const HeapBlock& block) const {
  const Span& span = *span_at(block.start);
  return Range::sized(span.start + (block.record - span.records) * span.slot_size, span.slot_size);
}

void Heap::recycle(Cache& cache, std::uint64_t tagged_slot) {
  const auto size_class = static_cast<int>(tagged_slot >> kClassShift);
  Address slot = tagged_slot & ((1ULL << kClassShift) - 1);
  if (size_class == kLarge) return release_large(span_at(slot));
  if (size_class <= kFineClasses && keeps_early_blocks()) {
    Reserve& reserve = reserves_[size_class];
    slot = std::exchange(reserve.slots[reserve.next++ % reserve.slots.size()], slot);
    if (slot == 0) return;
  }
  Cache::Slots& slots = cache.slots[size_class];
  if (slots.count < cache_limit(size_class)) {
    slots.address[slots.count++] = slot;
  } else {
    Span* span = span_at(slot);
    if (span->spare_count == 0) list_spares(*span);
    span->add_spare(span->index_of(slot));
    if (span->spare_count == span->slot_count && !std::exchange(span->is_listed_as_emptied, true))
      emptied_spans_.push_back(span);
  }
}

void Heap::trim_big_quarantine() {
  while (quarantined_bytes_ > settings_.quarantine_bytes && !big_quarantine_.empty()) {
    quarantined_bytes_ -= big_quarantine_.front()->large_size;
    expire_large(big_quarantine_.front());
    big_quarantine_.pop_front();
  }
}

[[gnu::noinline]] void Heap::quarantine_batch(Cache& cache) {
  const std::lock_guard lock(mutex_);
  quarantined_bytes_ += cache.batch->bytes;
  quarantine_.push_back(std::exchange(cache.batch, nullptr));
  trim_big_quarantine();
  // The oldest batch goes only if the rest still fills the quarantine.
  while (!quarantine_.empty() &&
         quarantined_bytes_ - quarantine_.front()->bytes >= settings_.quarantine_bytes) {
    delete std::exchange(cache.batch, quarantine_.front());
    quarantine_.pop_front();
    quarantined_bytes_ -= cache.batch->bytes;
    // Backwards, since slots are taken from the end: they come back in the order they were freed.
    for (std::uint64_t index = cache.batch->count; index-- > 0;) recycle(cache, cache.batch->slots[index]);
  }
  if (cache.batch == nullptr) cache.batch = new Batch;
  cache.batch->bytes = cache.batch->count = 0;
}

[[gnu::noinline]] void Heap::free_large(const HeapBlock& block) {
  const std::lock_guard lock(mutex_);
  Span* span = span_at(block.start);
  if (block.size > settings_.quarantine_bytes) {
    // It would empty the quarantine and still not fit.
    discard_memory(pointer_to(span->start), span->slot_size);
    if (oversized_ != nullptr) expired_.push_back(oversized_);
    oversized_ = span;
    return;
  }
  quarantined_bytes_ += block.size;
  trim_big_quarantine();
  big_quarantine_.push_back(span);
}

void Heap::free(Cache& cache, const HeapBlock& block) {
  ++cache.totals.frees;
  cache.totals.freed_bytes += block.size;
  if (block.size_class == kLarge && block.size >= settings_.big_block_bytes) return free_large(block);
  if (block.record->is_early && keeps_early_blocks()) return;
  constexpr std::uint64_t kLeastCharge = 8;
  Batch& batch = *cache.batch;
  batch.slots[batch.count++] = slot_of(block).start | std::uint64_t{block.size_class} << kClassShift;
  batch.bytes += std::max(block.size, kLeastCharge);
  if (batch.count == kBatchSize || batch.bytes >= kBatchBytes) quarantine_batch(cache);
}

void Heap::for_each_live(const std::function<void(const HeapBlock&)>& visit) const {
  for (const Zone* zone : {&small_zone_, &large_zone_}) {
    for (Address address = zone->range.start; address < zone->mapped_end; address += kGranule) {
      const Span* span = span_at(address);
      if (span == nullptr || span->start != address) continue;
      for (std::uint32_t index = 0; index < span->slot_count; ++index) {
        if (span->records[index].state == BlockRecord::State::kLive) visit(block_in(*span, index));
      }
    }
  }
}

std::uint64_t Heap::footprint() const {
  const std::lock_guard lock(mutex_);
  return span_bytes_ + idle_bytes_;
}

Heap::Totals Heap::totals() const {
  const std::lock_guard lock(mutex_);
  Totals sum{};
  for (const Cache* cache : caches_) {
    sum.allocations += cache->totals.allocations;
    sum.frees += cache->totals.frees;
    sum.bytes += cache->totals.bytes;
    sum.freed_bytes += cache->totals.freed_bytes;
  }
  return sum;
}

std::uint64_t Heap::bytes_in_use() const {
  const Totals sum = totals();
  return std::max<std::int64_t>(static_cast<std::int64_t>(sum.bytes - sum.freed_bytes) + resized_by_, 0);
}

}  // namespace mylna::toolkit
