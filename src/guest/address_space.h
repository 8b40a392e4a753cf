#pragma once

#include <sys/mman.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/range_set.h"

namespace mylna::guest {

struct Mapping {
  enum class Kind : std::uint8_t { kAnonymous, kStack, kBreak, kHeap, kFile, kModule };

  Range range;
  int protection = PROT_NONE;
  Kind kind = Kind::kAnonymous;
  bool shared = false;
  std::shared_ptr<const std::string> path;
  bool grows_down = false;       // the kernel extends it without a word
  bool was_unprotected = false;  // by mprotect, so it may no longer hold what the file does

  bool allows(int access) const { return (protection & access) == access; }
  bool may_have_alias() const { return shared || kind == Kind::kFile; }
  // Whether its bytes can change without a call that we see.
  bool is_changeable() const { return allows(PROT_WRITE) || may_have_alias(); }
};

// The table of the guest's mappings, and the choice of addresses for new ones. Thread-safe.
class AddressSpace {
 public:
  AddressSpace();

  // Held across a system call and the change to the table that mirrors it.
  std::unique_lock<std::recursive_mutex> lock() const { return std::unique_lock(mutex_); }

  std::optional<Address> place(Address hint, std::uint64_t size, std::uint64_t alignment = kPageSize) const;
  // Below 2 GiB. Addresses are reused as late as possible, so that an unloaded library keeps its own.
  std::optional<Address> place_low(std::uint64_t size, std::uint64_t alignment = kPageSize);
  bool is_free(Range range) const;

  void add(const Mapping& mapping);
  void remove(Range range);
  void protect(Range range, int protection);

  std::optional<Mapping> find(Address address) const;
  // Cut to `range`.
  std::vector<Mapping> within(Range range) const;
  // The first address of `range` that is not mapped with `access`, or its end.
  Address first_without(Range range, int access) const;
  bool allows(Range range, int access) const { return first_without(range, access) == range.end; }

  // What counts against RLIMIT_AS and RLIMIT_DATA.
  struct Usage {
    std::uint64_t total = 0, data = 0;
  };
  Usage usage() const;

 private:
  using Table = std::map<Address, Mapping>;
  Table::const_iterator first_ending_after(Address address) const;
  void split_at(Address address);
  void count(const Mapping& mapping, int sign) const;
  // Asks the kernel how far the mappings have grown that may reach into `range`. Every look-up begins with
  // this, and it only makes the table true, so what it changes is mutable.
  void follow_growth(Range range) const;
  // The start of the guard gap that `range` reaches into, below a mapping that grows.
  std::optional<Address> guard_gap_in(Range range) const;

  mutable std::recursive_mutex mutex_;
  mutable Table mappings_;
  mutable RangeSet free_;
  mutable Usage usage_;
  bool may_grow_ = false;
  Address next_low_;
};

}  // namespace mylna::guest
