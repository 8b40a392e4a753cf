#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "guest/address_space.h"
#include "guest/layout.h"
#include "tool/call_contexts.h"

namespace mylna::tool {

// What is known of one allocation. It lies outside the guest's reach.
struct BlockRecord {
  enum class State : std::uint8_t { kUnused, kLive, kFreed };

  std::uint32_t small_size;
  StackId allocated_at;
  StackId freed_at;  // the tool may use it while the block is live
  State state : 2;
  std::uint8_t alignment_log : 6;
  std::uint8_t allocator;  // indexes of allocator_functions()
  std::uint8_t deallocator;
  std::uint8_t tool_bits;
};

struct HeapBlock {
  Address start = 0;
  std::uint64_t size = 0;
  BlockRecord* record = nullptr;
  std::uint8_t size_class = 0;

  explicit operator bool() const { return record != nullptr; }
  Range range() const { return Range::sized(start, size); }
  bool is_live() const { return record != nullptr && record->state == BlockRecord::State::kLive; }
};

// The guest's heap: blocks between red zones, which wait in a quarantine before they are used again.
// Small blocks come from per-thread caches, with no lock.
class Heap {
 public:
  struct Settings {
    std::uint64_t red_zone = 0;  // on each side
    std::uint64_t quarantine_bytes = 0;
    std::uint64_t big_block_bytes = 0;    // these leave the quarantine first
    std::function<void(Range)> on_span;   // memory that is about to be cut into small blocks
    std::function<void(Range)> on_dense;  // a region that will be in full use, and is worth huge pages
  };
  struct Totals {
    std::uint64_t allocations, frees, bytes;
  };
  class Cache;

  static constexpr std::uint64_t kMinAlignment = 16;
  static constexpr std::uint8_t kLarge = 0;  // the size class of a block with a span of its own

  Heap(guest::AddressSpace& space, Settings settings);

  Cache* open_cache();
  void close_cache(Cache* cache);

  // A live block with only its size and alignment recorded; none if there is no memory.
  HeapBlock allocate(Cache& cache, std::uint64_t size, std::uint64_t alignment);
  void free(Cache& cache, const HeapBlock& block);
  // Gives the block another size where it lies. False if its slot is too small.
  bool resize(HeapBlock& block, std::uint64_t size);
  // Makes the bytes zero, at no cost for pages that stay unused.
  static void zero(const HeapBlock& block);
  // From a block that is about to be freed. Untouched pages stay untouched.
  static void move_contents(Range from, Address to);

  // The block, in any state, whose slot holds `address`. A slot includes the red zones.
  HeapBlock find(Address address) const;
  Range slot_of(const HeapBlock& block) const;

  // With the world stopped, in the order of addresses.
  void for_each_live(const std::function<void(const HeapBlock&)>& visit) const;
  Totals totals() const;

 private:
  static constexpr int kGranuleLog = 16;
  static constexpr std::uint64_t kGranule = 1ULL << kGranuleLog;
  static constexpr int kClassCount = 128;
  static constexpr int kBatchSize = 254;

  struct Span {
    Address start;
    std::uint64_t slot_size;
    std::uint64_t reciprocal;  // of the slot size, times 2^40; 0 for a large block
    std::uint64_t large_size;
    BlockRecord* records;
    std::uint32_t slot_count;
    std::uint8_t size_class;
    // Its slots that are in no cache, in a bitmap, so that they are used again in the order of addresses. A
    // list would be shuffled a little more by every pass through the quarantine, until each block of the
    // guest's is a cache miss.
    std::uint32_t spare_count;
    std::uint64_t* spare_bits;

    std::uint64_t index_of(Address address) const { return (address - start) * reciprocal >> 40; }
    void add_spare(std::uint64_t index) {
      spare_bits[index / 64] |= 1ULL << index % 64;
      ++spare_count;
    }
  };
  struct Batch {
    std::uint64_t bytes, count;
    std::array<std::uint64_t, kBatchSize> slots;  // each with its size class in the top byte
  };
  struct Zone {
    Range range;
    Address mapped_end;
  };

  HeapBlock block_in(const Span& span, std::uint64_t index) const;
  Span*& span_at(Address address) const { return spans_[(address - guest::kHeapZone.start) >> kGranuleLog]; }
  void add_span(Span* span, std::uint64_t bytes);
  bool map_up_to(Zone& zone, Address end);
  bool refill(Cache& cache, int size_class);
  bool carve_span(int size_class);
  void recycle(Cache& cache, std::uint64_t tagged_slot);
  void trim_big_quarantine();
  void quarantine_batch(Cache& cache);
  HeapBlock allocate_large(std::uint64_t size, std::uint64_t slot_size);
  void free_large(const HeapBlock& block);
  void release_large(Span* span);

  guest::AddressSpace& space_;
  const Settings settings_;
  Span** const spans_;  // by granule

  mutable std::mutex mutex_;
  Zone small_zone_;
  Zone large_zone_;
  Address small_end_;
  RangeSet large_free_;
  BlockRecord* next_record_;
  std::array<std::vector<Span*>, kClassCount> spans_with_spares_;
  std::deque<Batch*> quarantine_;
  std::deque<Span*> big_quarantine_;
  std::uint64_t quarantined_bytes_ = 0;
  std::vector<Span*> spare_spans_;  // find() takes no lock, so no span is ever deleted
  std::vector<Cache*> caches_;
  std::vector<Cache*> closed_caches_;
};

inline HeapBlock Heap::block_in(const Span& span, std::uint64_t index) const {
  BlockRecord& record = span.records[index];
  const Address start =
      align_up(span.start + index * span.slot_size + settings_.red_zone, 1ULL << record.alignment_log);
  return {start, span.size_class == kLarge ? span.large_size : record.small_size, &record, span.size_class};
}

inline HeapBlock Heap::find(Address address) const {
  if (!guest::kHeapZone.contains(address)) return {};
  const Span* span = span_at(address);
  if (span == nullptr) return {};
  const std::uint64_t index = span->index_of(address);
  return index < span->slot_count ? block_in(*span, index) : HeapBlock{};
}

}  // namespace mylna::tool
