#pragma once

#include <optional>

#include "toolkit/shadow/shadow_map.h"
#include "tools/helgrind/clocks/clocks.h"

namespace mylna::helgrind {

using Cells = toolkit::ShadowMap<Cell, kGranule>;

// The accesses that are remembered of each granule. code/access_code.cpp does the common cases inline.
//
// A cell has the last write and the last read. One that was to other bytes goes to the table of displaced
// accesses; it happened before its successor, so it matters only to a thread for which that one did not. When
// accesses of one kind are not ordered among themselves the cell is *crowded*, and each is in the table of
// its own thread. Tables overwrite freely: forgetting misses races, but invents none.
//
// Threads do not lock a cell in translated code. Helpers hold SyncObjects::lock_of unless noted, and nothing
// here uses a library.
class History {
 public:
  struct Conflict {
    Access other;
    // It is to other bytes, but has displaced a write that may have been to these.
    bool is_indirect = false;
  };

  // The cells of the first page are always crowded, so a mask of 0 sends every access to a helper.
  static constexpr Range kRecorded{kPageSize, guest::kGuestEnd};

  explicit History(const Clocks& clocks);

  void clear(Range range) const { cells.clear(range.clipped_to(kRecorded)); }

  // Needs no lock. False, with nothing done, unless all earlier accesses happened before.
  [[gnu::always_inline]] bool record_if_ordered(const ThreadState& thread, Address granule,
                                                const Access& access) {
    Cell& cell = cells[granule];
    const Token write = token_in(cell, kWrite), read = token_in(cell, kRead);
    if (!thread.is_after(write.time())) return false;
    if (thread.is_after(read.time())) {
      succeed(cell, granule, access.kind == kWrite ? write : read, access);
    } else if (access.kind == kRead && read.is_crowded()) {
      put(entry_in(thread.own_accesses, kOwnEntries, granule, kRead), granule, access);
    } else {
      return false;
    }
    return true;
  }
  // Nor do these two.
  bool is_empty(Address granule) const {
    return (token_in(cells[granule], kWrite).bits | token_in(cells[granule], kRead).bits) == 0;
  }
  bool is_ordered(const ThreadState& thread, Address granule) const {
    const Cell& cell = cells[granule];
    return thread.is_after(token_in(cell, kWrite).time()) && thread.is_after(token_in(cell, kRead).time());
  }

  std::optional<Conflict> find_conflict(const ThreadState& thread, Address granule,
                                        const Access& access) const;
  // With `stays_crowded`, every access to the granule must keep coming to a helper.
  void record(const ThreadState& thread, Address granule, const Access& access, bool stays_crowded);
  // Makes them all come. Returns false if they did already.
  bool crowd(Address granule, AccessKind kind);
  bool is_crowded(Address granule) const { return token_in(cells[granule], kWrite).is_crowded(); }

  template <class Visit>
  void for_each(Address granule, AccessKind kind, Visit&& visit) const {
    const Cell& cell = cells[granule];
    const Token token = token_in(cell, kind);
    const auto visit_entry = [&](const Spilled& entry) {
      const Token spilled{entry.token.load(std::memory_order_acquire)};
      const SiteId site = entry.site.load(std::memory_order_acquire);
      if (spilled.time() != 0 && !spilled.is_crowded() && (entry.check ^ spilled.bits) == granule)
        visit(Access{spilled, site, kind});
    };
    if (token.is_crowded()) {
      for (unsigned slot = 1; slot < clocks_.width(); ++slot) visit_entry(own_entry(slot, granule, kind));
    } else if (token.time() != 0) {
      visit(Access{token, cell.site[kind].load(std::memory_order_acquire), kind});
      if (token.is_displacing()) visit_entry(entry_in(displaced, kDisplacedEntries, granule, kind));
    }
  }

  const Cells cells = Cells::for_translated_code();
  Spilled* const displaced;

 private:
  static Token token_in(const Cell& cell, AccessKind kind) {
    return {cell.token[kind].load(std::memory_order_acquire)};
  }
  static Spilled& entry_in(Spilled* table, std::size_t entries, Address granule, AccessKind kind) {
    return table[kind * entries + granule / kGranule % entries];
  }
  Spilled& own_entry(unsigned slot, Address granule, AccessKind kind) const {
    return entry_in(clocks_.table_of(slot), kOwnEntries, granule, kind);
  }
  static void put(Spilled& entry, Address granule, const Access& access) {
    entry.site.store(access.site, std::memory_order_release);
    entry.token.store(access.token.bits, std::memory_order_release);
    entry.check.store(access.token.bits ^ granule, std::memory_order_release);
  }
  static void put(Cell& cell, const Access& access) {
    cell.site[access.kind].store(access.site, std::memory_order_release);
    cell.token[access.kind].store(access.token.bits, std::memory_order_release);
  }

  // `old` is in the cell, and happened before.
  [[gnu::always_inline]] void succeed(Cell& cell, Address granule, Token old, Access access) const {
    if (access.token.bytes() != kAllBytes) {
      const Access earlier{old, cell.site[access.kind].load(std::memory_order_relaxed), access.kind};
      if (old.time() == access.token.time() && (access.token.bytes() & ~old.bytes()) == 0) return;
      if (continues(access, earlier)) {
        access.token.bits |= old.bits;
      } else if ((old.bytes() & ~access.token.bytes()) != 0) {
        put(entry_in(displaced, kDisplacedEntries, granule, access.kind), granule, earlier);
        access.token.bits |= Token::kDisplacing;
      } else {
        access.token.bits |= old.bits & Token::kDisplacing;
      }
    }
    put(cell, access);
  }
  // Only then may two be joined: a report must show the stack of the very bytes.
  static bool continues(const Access& access, const Access& earlier) {
    return access.site == earlier.site &&
           ((access.token.bits ^ earlier.token.bits) & (Token::kTimeBits | Token::kContextBits)) == 0;
  }
  bool is_after_all(const ThreadState& thread, Address granule, AccessKind kind, Bytes except) const;
  void add_to_crowd(Address granule, Access access);

  const Clocks& clocks_;
};

}  // namespace mylna::helgrind
