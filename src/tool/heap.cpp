#include "tool/heap.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/arena.h"
#include "base/raw_syscall.h"
#include "guest/memory_limits.h"

namespace mylna::tool {
namespace {

// Classes step by 16 bytes up to kFineLimit, then by an eighth of a power of two.
constexpr std::uint64_t kFineLimit = 1024;
constexpr int kFineClasses = kFineLimit / Heap::kMinAlignment;
constexpr std::uint64_t kLargestSlot = 128 * kKiB;
constexpr std::uint64_t kSmallZoneBytes = 256 * kGiB;
constexpr std::uint64_t kMappingStep = 2 * kMiB;
// Below this, clearing a block costs less than faulting its pages in again.
constexpr std::uint64_t kWorthDiscarding = 1 * kMiB;
constexpr std::uint64_t kBatchBytes = 64 * kKiB;
constexpr int kClassShift = 56;
constexpr int kCachedSlots = 63;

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
};

Heap::Heap(guest::AddressSpace& space, Settings settings)
    : space_(space),
      settings_(std::move(settings)),
      spans_(reinterpret_cast<Span**>(
          reserve_memory((guest::kHeapZone.size() >> kGranuleLog) * sizeof(Address)))),
      small_zone_{Range::sized(guest::kHeapZone.start, kSmallZoneBytes), guest::kHeapZone.start},
      large_zone_{{small_zone_.range.end, guest::kHeapZone.end}, small_zone_.range.end},
      small_end_(small_zone_.range.start + kGranule),
      next_record_(reinterpret_cast<BlockRecord*>(
          reserve_memory(kSmallZoneBytes / kMinAlignment * sizeof(BlockRecord)))) {
  large_free_.add({large_zone_.range.start + kGranule, large_zone_.range.end});
  prefer_huge_pages(next_record_, 64 * kGiB);
}

Heap::Cache* Heap::open_cache() {
  const std::lock_guard lock(mutex_);
  if (closed_caches_.empty()) {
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

bool Heap::map_up_to(Zone& zone, Address end) {
  if (end <= zone.mapped_end) return true;
  const Range more{zone.mapped_end, align_up(end, kMappingStep)};
  constexpr int kProtection = PROT_READ | PROT_WRITE;
  if (more.end > zone.range.end || !guest::within_memory_limits(space_, more.size(), true) ||
      syscall_failed(raw_syscall(SYS_mmap, more.start, more.size(), kProtection,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1))) {
    return false;
  }
  space_.add({more, kProtection, guest::Mapping::Kind::kHeap});
  zone.mapped_end = more.end;
  if (&zone == &small_zone_ && more.start >= zone.range.start + 2 * kMappingStep) {
    madvise(pointer_to(more.start), more.size(), MADV_HUGEPAGE);
    if (settings_.on_dense) settings_.on_dense(more);
  }
  // The tool hears of small spans before they are carved, so that a stray access far from any block shows.
  // A zone's first granule stays empty, so that an underrun of its first block is no fault.
  if (settings_.on_span && (&zone == &small_zone_ || more.start == zone.range.start))
    settings_.on_span(&zone == &small_zone_ ? more : Range::sized(more.start, kGranule));
  return true;
}

void Heap::add_span(Span* span, std::uint64_t bytes) {
  std::fill_n(&span_at(span->start), bytes >> kGranuleLog, span);
}

bool Heap::carve_span(int size_class) {
  const std::uint64_t slot_size = slot_size_of(size_class);
  const std::uint64_t bytes = align_up(4 * slot_size, kGranule);
  if (!map_up_to(small_zone_, small_end_ + bytes)) return false;
  const auto count = static_cast<std::uint32_t>(bytes / slot_size);
  auto* span = new Span{.start = small_end_,
                        .slot_size = slot_size,
                        .reciprocal = (1ULL << 40) / slot_size + 1,
                        .records = next_record_,
                        .slot_count = count,
                        .size_class = static_cast<std::uint8_t>(size_class),
                        .spare_bits = new std::uint64_t[(count + 63) / 64]{}};
  next_record_ += count;
  small_end_ += bytes;
  add_span(span, bytes);
  for (std::uint64_t index = 0; index < count; ++index) span->add_spare(index);
  spans_with_spares_[size_class].push_back(span);
  return true;
}

bool Heap::refill(Cache& cache, int size_class) {
  const std::lock_guard lock(mutex_);
  std::vector<Span*>& spans = spans_with_spares_[size_class];
  if (spans.empty() && !carve_span(size_class)) return false;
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

HeapBlock Heap::allocate(Cache& cache, std::uint64_t size, std::uint64_t alignment) {
  if (size >= guest::kHeapZone.size() || alignment > kGiB) return {};
  const std::uint64_t slot_size = std::max<std::uint64_t>(size, 1) + 2 * settings_.red_zone +
                                  (std::max(alignment, kMinAlignment) - kMinAlignment);
  HeapBlock block;
  if (slot_size > kLargestSlot) {
    block = allocate_large(size, slot_size);
    if (!block) return {};
  } else {
    const int size_class = class_of(slot_size);
    Cache::Slots& slots = cache.slots[size_class];
    if (slots.count == 0 && !refill(cache, size_class)) return {};
    const Address slot = slots.address[--slots.count];
    const Span& span = *span_at(slot);
    block = {slot + settings_.red_zone, size, &span.records[span.index_of(slot)], span.size_class};
    // After the quarantine, nothing of a slot is in any cache.
    constexpr std::uint64_t kAhead = 4;
    const Address upcoming = slots.address[slots.count - std::min(slots.count, kAhead)] + settings_.red_zone;
    __builtin_prefetch(pointer_to(upcoming), 1);
    if (settings_.red_zone != 0) __builtin_prefetch(pointer_to(upcoming + guest::kShadowOffset), 1);
  }
  block.start = align_up(block.start, alignment);
  *block.record = BlockRecord{.small_size = static_cast<std::uint32_t>(size),
                              .allocated_at = 0,
                              .freed_at = 0,
                              .state = BlockRecord::State::kLive,
                              .alignment_log = static_cast<std::uint8_t>(std::countr_zero(alignment))};
  ++cache.totals.allocations;
  cache.totals.bytes += size;
  return block;
}

HeapBlock Heap::allocate_large(std::uint64_t size, std::uint64_t slot_size) {
  // A page of red zone follows, since whoever overruns a large block often does so by a row.
  const std::uint64_t bytes = align_up(slot_size + (settings_.red_zone == 0 ? 0 : kPageSize), kGranule);
  const std::lock_guard lock(mutex_);
  const auto start = large_free_.lowest_fit(large_zone_.range, bytes);
  if (!start || !map_up_to(large_zone_, *start + bytes)) return {};
  large_free_.remove(Range::sized(*start, bytes));
  if (spare_spans_.empty()) spare_spans_.push_back(new Span{.records = next_record_++, .slot_count = 1});
  Span* span = spare_spans_.back();
  spare_spans_.pop_back();
  span->start = *start;
  span->slot_size = bytes;
  span->large_size = size;
  add_span(span, bytes);
  return {*start + settings_.red_zone, size, span->records, kLarge};
}

bool Heap::resize(HeapBlock& block, std::uint64_t size) {
  if (size > slot_of(block).end - settings_.red_zone - block.start) return false;
  if (block.size_class == kLarge) span_at(block.start)->large_size = size;
  block.record->small_size = static_cast<std::uint32_t>(size);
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

// Needs the lock.
void Heap::release_large(Span* span) {
  std::fill_n(&span_at(span->start), span->slot_size >> kGranuleLog, nullptr);
  if (span->slot_size >= kWorthDiscarding) discard_memory(pointer_to(span->start), span->slot_size);
  large_free_.add(Range::sized(span->start, span->slot_size));
  spare_spans_.push_back(span);
}

// Needs the lock.
void Heap::recycle(Cache& cache, std::uint64_t tagged_slot) {
  const auto size_class = static_cast<int>(tagged_slot >> kClassShift);
  const Address slot = tagged_slot & ((1ULL << kClassShift) - 1);
  if (size_class == kLarge) return release_large(span_at(slot));
  Cache::Slots& slots = cache.slots[size_class];
  if (slots.count < cache_limit(size_class)) {
    slots.address[slots.count++] = slot;
  } else {
    Span* span = span_at(slot);
    if (span->spare_count == 0) spans_with_spares_[size_class].push_back(span);
    span->add_spare(span->index_of(slot));
  }
}

// Needs the lock.
void Heap::trim_big_quarantine() {
  while (quarantined_bytes_ > settings_.quarantine_bytes && !big_quarantine_.empty()) {
    quarantined_bytes_ -= big_quarantine_.front()->large_size;
    release_large(big_quarantine_.front());
    big_quarantine_.pop_front();
  }
}

void Heap::quarantine_batch(Cache& cache) {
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

void Heap::free_large(const HeapBlock& block) {
  const std::lock_guard lock(mutex_);
  Span* span = span_at(block.start);
  quarantined_bytes_ += block.size;
  trim_big_quarantine();
  big_quarantine_.push_back(span);
  if (block.size > settings_.quarantine_bytes) discard_memory(pointer_to(span->start), span->slot_size);
}

void Heap::free(Cache& cache, const HeapBlock& block) {
  block.record->state = BlockRecord::State::kFreed;
  ++cache.totals.frees;
  if (block.size_class == kLarge && block.size >= settings_.big_block_bytes) return free_large(block);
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

Heap::Totals Heap::totals() const {
  const std::lock_guard lock(mutex_);
  Totals sum{};
  for (const Cache* cache : caches_) {
    sum.allocations += cache->totals.allocations;
    sum.frees += cache->totals.frees;
    sum.bytes += cache->totals.bytes;
  }
  return sum;
}

}  // namespace mylna::tool
