#pragma once

#include <map>
#include <mutex>

#include "base/arena.h"
#include "tools/helgrind/memory/token.h"

namespace mylna::helgrind {

// What the debug information and the source say of an instruction.
enum class Atomicity : std::uint8_t {
  kNotLookedUp,
  kPlain,
  kUnknown,      // there is no line, or no source for it
  kAtomic,       // its line has an atomic operation or variable, and maybe plain ones too
  kAtomicStore,  // the same, where it is known in advance that the stores are atomic
};

// An instruction, or a function or system call that touches a range.
struct Site {
  enum Trait : std::uint8_t {
    kScalar = 1,   // it has the size of an atomic access
    kMove = 2,     // a compiler could have made it of an atomic load or store
    kUpdate = 4,   // it belongs to a load, a calculation and a store to the same place
    kRuntime = 8,  // in a library that synchronises in ways of its own, and races on purpose
  };
  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool is_range() const { return size == 0; }

  Address pc;
  SiteId id;
  std::uint16_t size;
  AccessKind kind;
  std::uint8_t traits;
  std::uint8_t length;  // of the instruction
  mutable std::atomic<Atomicity> atomicity;
};

// They last for ever, since cells name them. Thread-safe.
class Sites {
 public:
  Sites() : sites_(reinterpret_cast<Site*>(reserve_memory(kMost * sizeof(Site)))) {}

  const Site& operator[](SiteId id) const { return sites_[id]; }

  const Site& at(Address pc, AccessKind kind, std::uint16_t size = 0, std::uint8_t traits = 0,
                 std::uint8_t length = 0) {
    const std::lock_guard lock(mutex_);
    SiteId& id = ids_[{pc, kind}];
    // The code may have been rewritten.
    if ((id == 0 || sites_[id].size != size || sites_[id].length != length) && count_ < kMost) {
      id = count_++;
      new (sites_ + id) Site{pc, id, size, kind, traits, length, {}};
    }
    require(id != 0, "the program has too many instructions that touch memory");
    return sites_[id];
  }
  void forget(Range code) {
    const std::lock_guard lock(mutex_);
    ids_.erase(ids_.lower_bound({code.start, kWrite}), ids_.lower_bound({code.end, kWrite}));
  }

 private:
  static constexpr SiteId kMost = 1U << 30;

  Site* const sites_;
  std::mutex mutex_;
  SiteId count_ = 1;
  std::map<std::pair<Address, AccessKind>, SiteId> ids_;
};

}  // namespace mylna::helgrind
