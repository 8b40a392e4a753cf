#pragma once

#include <functional>
#include <set>

#include "toolkit/shadow/shadow_map.h"
#include "tools/helgrind/clocks/clocks.h"

namespace mylna::helgrind {

// What threads synchronise through, at one address.
struct SyncObject {
  enum class Kind : std::uint8_t {
    kWord,  // the atomic bytes of a granule
    kLock,
    kEvent,  // a semaphore, or whatever else only passes order on
    kBarrier,
    kOnce,
    kCondition,
  };

  Address address;
  Pool::Handle next;  // in its granule
  Kind kind;
  Bytes bytes = 0;          // of a word
  bool has_order = false;   // a lock that is in the graph of lock orders
  bool is_flagged = false;  // a lock: of the C library's; a barrier: its rounds overlap; once: it is done
  // Of a word, it counts releases. Of a lock, it is the serial; of a barrier, the round.
  std::atomic<std::uint32_t> version = 0;
  toolkit::ThreadId owner = 0;
  std::uint32_t count = 0;    // the owner's depth, the readers, or a barrier's arrivals
  std::uint32_t context = 0;  // with `related`, where a lock was first seen; a barrier's size
  Address related = 0;        // a condition's mutex
  Clock clock;
  Clock second;  // of a lock's readers, or a barrier's finished rounds
};

// Finds them by address, and drops them with their memory. It uses libraries only when a page gets its first.
class SyncObjects {
 public:
  explicit SyncObjects(Clocks& clocks) : clocks_(clocks) {}

  // Guards the granule's objects, and the helpers' work on its cell. No thread holds two.
  SpinLock& lock_of(Address address) {
    return stripes_[address / kGranule * 0x9E3779B97F4A7C15 >> (64 - kStripesLog)];
  }
  bool has_any(Address granule) const { return heads_[granule].load(std::memory_order_relaxed) != 0; }

  // These need that lock.
  SyncObject* find(Address address, SyncObject::Kind kind) const {
    for (Pool::Handle each = heads_[address].load(std::memory_order_relaxed); each != 0;
         each = at(each).next) {
      if (at(each).address == address && at(each).kind == kind) return &at(each);
    }
    return nullptr;
  }
  SyncObject& find_or_add(guest::Thread& thread, Address address, SyncObject::Kind kind) {
    SyncObject* const known = find(address, kind);
    return known != nullptr ? *known : add(thread, address, kind);
  }
  template <class Visit>
  void for_each_in(Address granule, Visit&& visit) const {
    for (Pool::Handle each = heads_[granule].load(std::memory_order_relaxed); each != 0;)
      visit(at(std::exchange(each, at(each).next)));
  }
  void remove(SyncObject& object);

  // Takes the locks itself, and uses libraries.
  void for_each_within(Range range, const std::function<void(SyncObject&)>& visit);
  // Cheap, for a range that is not large.
  bool may_have_any(Range range) const;

 private:
  static constexpr int kStripesLog = 10;

  SyncObject& at(Pool::Handle handle) const { return *pool_.at<SyncObject>(handle); }
  SyncObject& add(guest::Thread& thread, Address address, SyncObject::Kind kind);

  template <class Cell, std::uint64_t kBytes>
  using Map = toolkit::ShadowMap<std::atomic<Cell>, kBytes>;

  Clocks& clocks_;
  Pool pool_;
  std::array<SpinLock, 1 << kStripesLog> stripes_;
  const Map<Pool::Handle, kGranule> heads_ = Map<Pool::Handle, kGranule>::for_helpers();
  // The pages that have ever had an object, in two forms.
  const Map<bool, kPageSize> is_used_ = Map<bool, kPageSize>::for_helpers();
  std::mutex pages_mutex_;
  std::set<Address> pages_;
};

}  // namespace mylna::helgrind
