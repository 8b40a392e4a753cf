#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "guest/address_space.h"
#include "guest/layout.h"
#include "toolkit/stacks/call_contexts.h"

namespace mylna::toolkit {

// What is known of one allocation. It lies outside the guest's reach.
struct alignas(8) BlockRecord {
  enum class State : std::uint8_t { kUnused, kLive, kFreed };

  static constexpr int kPaddingBits = 14, kSizeBits = 31 - kPaddingBits;

  std::uint32_t small_size : kSizeBits;
  std::uint32_t is_early : 1;            // see Settings::early_bytes
  std::uint32_t padding : kPaddingBits;  // before a small block, for its alignment
  StackId allocated_at;
  // The rest is one word, which Heap::claim changes at once.
  StackId freed_at;  // the tool may use it while the block is live
  State state;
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
    std::uint64_t big_block_bytes = 0;        // these leave the quarantine first
    std::function<void(Range)> on_span;       // memory that is about to be cut into small blocks
    std::function<void(Range)> on_dense;      // a region that will be in full use, and is worth huge pages
    std::function<void(Range)> on_vacant;     // memory that holds no block, and takes no pages
    std::function<bool(Range)> is_unwritten;  // of a live block; a guess will do
    // For the first small blocks of each call site. They get a gap of their own size behind them, and are
    // never used again, unless the quarantine is smaller than this.
    std::uint64_t early_bytes = 0;
  };
  struct Totals {
    std::uint64_t allocations, frees, bytes, freed_bytes;
  };
  class Cache;

  static constexpr std::uint64_t kMinAlignment = 16;
  static constexpr std::uint8_t kLarge = 0;  // the size class of a block with a span of its own

  Heap(guest::AddressSpace& space, Settings settings);

  Cache* open_cache();
  void close_cache(Cache* cache);

  // A live block with only its size recorded, whose byte at `offset` is aligned; none if there is no memory.
  // `site` is any number that tells one place in the program from the others.
  HeapBlock allocate(Cache& cache, std::uint64_t size, std::uint64_t alignment, std::uint64_t offset = 0,
                     std::uint64_t site = 0);
  // Ends the life of a block. Of threads that try at once, one gets true, and must then free() it.
  bool claim(const HeapBlock& block, StackId at = 0, std::uint8_t deallocator = 0) const;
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
  std::uint64_t bytes_in_use() const;  // only roughly, while other threads run
  // The bytes that are taken from the system, for blocks in any state and the room between them.
  std::uint64_t footprint() const;

 private:
  static constexpr int kGranuleLog = 16;
  static constexpr std::uint64_t kGranule = 1ULL << kGranuleLog;
  // Below this, clearing a block costs less than faulting its pages in again.
  static constexpr std::uint64_t kWorthDiscarding = 1 * kMiB;
  // Zones are mapped, and idle memory is given back, in aligned pieces of this size.
  static constexpr std::uint64_t kPiece = 2 * kMiB;
  static constexpr int kClassCount = 128;
  static constexpr int kBatchSize = 254;

  struct Span {
    Address start;
    Address first_block;  // before its padding
    std::uint64_t slot_size;
    std::uint64_t reciprocal;  // of the slot size, times 2^40; 0 for a large block
    std::uint64_t large_size;
    BlockRecord* records;
    std::uint32_t slot_count;
    std::uint8_t size_class;
    bool is_listed_as_emptied;
    // Its slots that are in no cache, in a bitmap, so that they are used again in the order of addresses. A
    // list would be shuffled a little more by every pass through the quarantine, until each block of the
    // guest's is a cache miss.
    std::uint32_t spare_count;
    std::uint32_t place;  // in spans_with_spares_
    std::vector<std::uint64_t> spare_bits;

    std::uint64_t bytes() const { return align_up(slot_size * slot_count, kGranule); }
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
  // The latest slots of one class to have left the quarantine, so that frees of other sizes bring none back.
  struct Reserve {
    std::uint32_t next;
    std::array<Address, 32> slots;
  };
  struct Zone {
    Range range;
    Address mapped_end;
    // What no span has is in one of these.
    RangeSet idle;    // it has been used, and still has its pages
    RangeSet vacant;  // it has none
  };

  bool keeps_early_blocks() const {
    return settings_.early_bytes != 0 && settings_.early_bytes <= settings_.quarantine_bytes;
  }
  HeapBlock block_in(const Span& span, std::uint64_t index) const;
  Span*& span_at(Address address) const { return spans_[(address - guest::kHeapZone.start) >> kGranuleLog]; }

  // These need the lock. heap_spans.cpp has those that hand out the zones' memory.
  void list_spares(Span& span);
  void recycle(Cache& cache, std::uint64_t tagged_slot);
  void trim_big_quarantine();
  bool map_up_to(Zone& zone, Address end);
  std::optional<Address> take_idle(Zone& zone, std::uint64_t bytes);
  std::optional<Address> take_vacant(Zone& zone, std::uint64_t bytes);
  void add_idle(Zone& zone, Range range);
  void give_back(Zone& zone, Range range);
  void give_back_idle(std::uint64_t bytes);
  Span& open_span(Range range, std::uint64_t slot_size, int size_class);
  Range close_span(Span& span);
  void close_emptied_spans();
  bool carve_span(int size_class, std::uint64_t slot_size);
  void expire_large(Span* span);
  void release_large(Span* span);
  std::optional<Address> place_large(std::uint64_t bytes);

  bool refill(Cache& cache, int size_class);
  bool is_class_unwritten(const Cache& cache, int size_class);
  std::uint64_t take_early_gap(std::uint8_t& count, std::uint64_t slot_size);
  void quarantine_batch(Cache& cache);
  HeapBlock allocate_large(std::uint64_t size, std::uint64_t alignment, std::uint64_t offset);
  void free_large(const HeapBlock& block);

  guest::AddressSpace& space_;
  const Settings settings_;
  Span** const spans_;  // by granule

  mutable std::mutex mutex_;
  Zone small_zone_;
  Zone large_zone_;
  std::uint64_t idle_bytes_ = 0;
  std::uint64_t span_bytes_ = 0;
  BlockRecord* const records_;
  RangeSet unused_records_;           // by index
  std::vector<Span*> emptied_spans_;  // all their slots were spare at some time
  std::array<std::vector<Span*>, kClassCount> spans_with_spares_;
  std::array<Address, kClassCount> latest_span_{};
  std::deque<Batch*> quarantine_;
  std::deque<Span*> big_quarantine_;
  std::array<Reserve, kClassCount> reserves_{};
  std::atomic<std::int64_t> early_bytes_left_;
  std::uint64_t quarantined_bytes_ = 0;
  // Big blocks outside the quarantine, without their pages. They are known until their place is needed.
  std::vector<Span*> expired_;
  Span* oversized_ = nullptr;       // the latest that is larger than the whole quarantine
  std::vector<Span*> spare_spans_;  // find() takes no lock, so no span is ever deleted
  std::vector<Cache*> caches_;
  std::vector<Cache*> closed_caches_;
  bool has_threads_ = false;
  std::atomic<std::int64_t> resized_by_ = 0;
};

inline HeapBlock Heap::block_in(const Span& span, std::uint64_t index) const {
  BlockRecord& record = span.records[index];
  const Address start = span.first_block + index * span.slot_size + record.padding;
  return {start, span.size_class == kLarge ? span.large_size : record.small_size, &record, span.size_class};
}

inline bool Heap::claim(const HeapBlock& block, StackId at, std::uint8_t deallocator) const {
  const auto mark = [&](BlockRecord& record) {
    record.freed_at = at;
    record.state = BlockRecord::State::kFreed;
    record.deallocator = deallocator;
  };
  if (!has_threads_) {
    mark(*block.record);
    return true;
  }
  using Words = std::array<std::uint64_t, 2>;
  static_assert(offsetof(BlockRecord, freed_at) == sizeof(std::uint64_t));
  const std::atomic_ref word(reinterpret_cast<std::uint64_t*>(block.record)[1]);
  for (std::uint64_t seen = word.load(std::memory_order_relaxed);;) {
    auto record = std::bit_cast<BlockRecord>(Words{0, seen});
    if (record.state != BlockRecord::State::kLive) return false;
    mark(record);
    if (word.compare_exchange_weak(seen, std::bit_cast<Words>(record)[1])) return true;
  }
}

inline HeapBlock Heap::find(Address address) const {
  if (!guest::kHeapZone.contains(address)) return {};
  const Span* span = span_at(address);
  if (span == nullptr) return {};
  const std::uint64_t index = span->index_of(address);
  return index < span->slot_count ? block_in(*span, index) : HeapBlock{};
}

}  // namespace mylna::toolkit
