#include "tools/helgrind/memory/history.h"

namespace mylna::helgrind {

History::History(const Clocks& clocks)
    : displaced(reinterpret_cast<Spilled*>(reserve_memory(2 * kDisplacedEntries * sizeof(Spilled)))),
      clocks_(clocks) {
  for (Address granule = 0; granule < kRecorded.start; granule += kGranule)
    cells[granule].token[kWrite] = Token::crowded().bits;
}

std::optional<History::Conflict> History::find_conflict(const ThreadState& thread, Address granule,
                                                        const Access& access) const {
  std::optional<Conflict> found;
  const auto compare = [&](const Access& other) {
    if (thread.is_after(other.token.time()) || (found && !found->is_indirect)) return;
    if ((other.token.bytes() & access.token.bytes()) != 0) {
      found = {other};
    } else if (access.kind == kRead && other.token.is_displacing()) {
      found = {other, true};
    }
  };
  for_each(granule, kWrite, compare);
  if (access.kind == kWrite && !found) for_each(granule, kRead, compare);
  return found;
}

// But for those that lie within `except`.
bool History::is_after_all(const ThreadState& thread, Address granule, AccessKind kind, Bytes except) const {
  bool result = true;
  for_each(granule, kind, [&](const Access& other) {
    result = result && (thread.is_after(other.token.time()) || (other.token.bytes() & ~except) == 0);
  });
  return result;
}

void History::add_to_crowd(Address granule, Access access) {
  Spilled& entry = own_entry(slot_of(access.token.time()), granule, access.kind);
  const Access earlier{{entry.token}, entry.site, access.kind};
  if ((entry.check ^ earlier.token.bits) == granule) {
    if (continues(access, earlier)) access.token.bits |= earlier.token.bits;
    if ((earlier.token.bytes() & ~access.token.bytes()) != 0 || earlier.token.is_displacing())
      access.token.bits |= Token::kDisplacing;
  }
  put(entry, granule, access);
}

bool History::crowd(Address granule, AccessKind kind) {
  Cell& cell = cells[granule];
  if (token_in(cell, kind).is_crowded()) return false;
  // These may be from before the memory was last cleared.
  for (unsigned slot = 1; slot < clocks_.width(); ++slot) {
    Spilled& entry = own_entry(slot, granule, kind);
    if ((entry.check ^ entry.token) == granule) put(entry, ~granule, {});
  }
  const Token last{cell.token[kind].exchange(Token::crowded().bits)};
  if (last.time() != 0) add_to_crowd(granule, {last, cell.site[kind], kind});
  return true;
}

void History::record(const ThreadState& thread, Address granule, const Access& access, bool stays_crowded) {
  Cell& cell = cells[granule];
  const Bytes bytes = access.token.bytes();
  const Token old = token_in(cell, access.kind);
  if (access.kind == kWrite) {
    // A later access that would race with these reads races with this write, or one has been reported.
    const Token read = token_in(cell, kRead);
    if (!thread.is_after(read.time()) && is_after_all(thread, granule, kRead, bytes))
      put(cell, {.kind = kRead});
    if (!stays_crowded && !thread.is_after(old.time()) && is_after_all(thread, granule, kWrite, bytes)) {
      Access alone = access;
      if (bytes != kAllBytes && (old.is_crowded() || old.is_displacing())) {
        put(entry_in(displaced, kDisplacedEntries, granule, kWrite), ~granule, {});
        alone.token.bits |= Token::kDisplacing;
      }
      return put(cell, alone);
    }
  }
  if (thread.is_after(old.time())) return succeed(cell, granule, old, access);
  crowd(granule, access.kind);
  add_to_crowd(granule, access);
}

}  // namespace mylna::helgrind
