#include "tools/helgrind/memory/checks.h"

#include "tools/helgrind/detector.h"
#include "tools/helgrind/sync/events.h"

namespace mylna::helgrind {
namespace {

using Conflict = History::Conflict;

// Needs the granule's lock. A store that was taken for a plain one has left a record and no clock, so its
// thread's present clock stands in.
SyncObject& make_atomic(ThreadState& thread, Address granule, Bytes bytes) {
  Detector& detector = *thread.detector;
  SyncObject& word = detector.objects.find_or_add(*thread.thread, granule, SyncObject::Kind::kWord);
  // Translated code may have overwritten the mark.
  if ((bytes & ~word.bytes) == 0 && detector.history.is_crowded(granule)) [[likely]]
    return word;
  word.bytes |= bytes;
  const auto release_for = [&](const Access& store) {
    const bool matters = (store.token.bytes() & word.bytes) != 0 || store.token.is_displacing();
    if (!matters) return;
    thread.is_after(store.token.time()) ? detector.clocks.release(thread, word.clock)
                                        : detector.clocks.release_for(store.token.time(), word.clock);
  };
  // Both before and after: crowding drops what was displaced, and another store may come meanwhile.
  detector.history.for_each(granule, kWrite, release_for);
  if (detector.history.crowd(granule, kWrite)) detector.history.for_each(granule, kWrite, release_for);
  detector.clocks.tick(thread);
  return word;
}

void order_through(ThreadState& thread, SyncObject& word, Ordering ordering) {
  Clocks& clocks = thread.detector->clocks;
  const bool has_learnt = ordering != Ordering::kRelease && clocks.acquire(thread, word.clock);
  if (ordering != Ordering::kAcquire) {
    clocks.release(thread, word.clock);
    word.version.store(word.version.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
  thread.watched_version = &word.version;
  thread.seen_version = word.version.load(std::memory_order_relaxed);
  if (has_learnt || ordering != Ordering::kAcquire) clocks.tick(thread);
}

Access access_now(const ThreadState& thread, const Site& site, toolkit::StackId context, Bytes bytes) {
  return {Token::of(static_cast<Time>(thread.stamp), context, bytes), site.id, site.kind};
}

// Records the access unless it gives a conflict.
std::optional<Conflict> try_access(ThreadState& thread, Address granule, Bytes bytes, const Site& site,
                                   toolkit::StackId context, bool heeds_conflicts) {
  Detector& detector = *thread.detector;
  const std::lock_guard lock(detector.objects.lock_of(granule));
  bool stays_crowded = false;
  if (detector.objects.has_any(granule)) {
    if (site.kind == kWrite) stays_crowded = detector.locks.on_written(thread, granule, bytes);
    if (const SyncObject* word = detector.objects.find(granule, SyncObject::Kind::kWord)) {
      if ((word->bytes & bytes) != 0 && !site.is_range()) {
        order_through(thread, make_atomic(thread, granule, 0),
                      site.kind == kWrite ? Ordering::kRelease : Ordering::kAcquire);
        return std::nullopt;
      }
      bytes &= ~make_atomic(thread, granule, 0).bytes;
      if (bytes == 0) return std::nullopt;
      stays_crowded = true;
    }
  }
  const Access access = access_now(thread, site, context, bytes);
  if (heeds_conflicts) {
    if (auto conflict = detector.history.find_conflict(thread, granule, access)) return conflict;
  }
  detector.history.record(thread, granule, access, stays_crowded);
  return std::nullopt;
}

Atomicity atomicity_of(ThreadState& thread, const Site& site) {
  if (!site.has(Site::kScalar)) return Atomicity::kPlain;
  if (site.atomicity == Atomicity::kNotLookedUp) {
    thread.thread->save_extended_state();
    thread.detector->code.look_up(site);
  }
  return site.atomicity;
}

enum class Verdict : std::uint8_t { kRace, kAtomic, kMayBeAtomic, kExcused };

Verdict judge_instructions(ThreadState& thread, Address address, const Site& own, const Site& other) {
  const bool are_scalar = own.has(Site::kScalar) && other.has(Site::kScalar) && address % own.size == 0;
  if (own.has(Site::kRuntime) && other.has(Site::kRuntime))
    return are_scalar ? Verdict::kAtomic : Verdict::kExcused;
  if (!are_scalar) return Verdict::kRace;
  const Atomicity first = atomicity_of(thread, own), second = atomicity_of(thread, other);
  if (first >= Atomicity::kAtomic || second >= Atomicity::kAtomic) return Verdict::kAtomic;
  // LLVM folds a single writer's atomic load and store into one instruction.
  const bool are_moves =
      (own.has(Site::kMove) && other.has(Site::kMove)) || own.kind == kRead || other.kind == kRead;
  const bool lose_updates = own.has(Site::kUpdate) && other.has(Site::kUpdate);
  if (first == Atomicity::kUnknown && second == Atomicity::kUnknown && are_moves && !lose_updates)
    return Verdict::kMayBeAtomic;
  thread.thread->save_extended_state();
  return thread.detector->code.is_atomic_variable(address) ? Verdict::kAtomic : Verdict::kRace;
}

// What the C++ library races on is excused, and not made atomic, which would order the threads that use it.
Verdict judge(ThreadState& thread, Address address, const Site& own, const Site& other) {
  const Verdict verdict = judge_instructions(thread, address, own, other);
  if (verdict == Verdict::kAtomic || verdict == Verdict::kExcused) return verdict;
  thread.thread->save_extended_state();
  CodeMap& code = thread.detector->code;
  const bool is_excused = code.races_by_design(address, own, other) ||
                          (verdict == Verdict::kRace && code.is_cxx_library_data(address));
  return is_excused ? Verdict::kExcused : verdict;
}

// Returns whether the thread now knows more, so that the access is worth another try.
bool resolve(ThreadState& thread, Range range, Address granule, const Site& site, const Conflict& conflict) {
  Detector& detector = *thread.detector;
  const Access& other = conflict.other;
  if (conflict.is_indirect) {
    if (atomicity_of(thread, site) == Atomicity::kPlain) return false;
    if (detector.clocks.acquire_from(thread, other.token.time())) detector.clocks.tick(thread);
    return true;
  }
  if (leave_annotated_barrier(thread)) return true;
  const Verdict verdict = judge(thread, range.start, site, detector.sites[other.site]);
  if (verdict == Verdict::kExcused) return false;
  if (verdict != Verdict::kRace) {
    if (verdict == Verdict::kMayBeAtomic) ++detector.guessed_words;
    const std::lock_guard lock(detector.objects.lock_of(granule));
    make_atomic(thread, granule, bytes_in(granule, range));
    return true;
  }
  if (thread.ignores != 0) return false;
  thread.thread->save_extended_state();
  const Range part = site.is_range() ? range.clipped_to(Range::sized(granule, kGranule)) : range;
  detector.errors.race(thread, part, granule, site, other);
  return false;
}

[[gnu::noinline]] void check_slowly(ThreadState& thread, Range range, Address granule, const Site& site,
                                    toolkit::StackId context) {
  const Bytes bytes = bytes_in(granule, range);
  bool heeds_conflicts = true;
  while (const auto conflict = try_access(thread, granule, bytes, site, context, heeds_conflicts))
    heeds_conflicts = resolve(thread, range, granule, site, *conflict);
}

}  // namespace

void check_access(ThreadState& thread, Range range, const Site& site, toolkit::StackId context) {
  range = range.clipped_to(History::kRecorded);
  if (range.empty()) return;
  History& history = thread.detector->history;
  if (thread.locked_checks != 0 && !site.is_range()) [[unlikely]] {
    if (--thread.locked_checks == 0) thread.cell_mask = Cells::kAddressMask;
    for (Address granule = align_down(range.start, kGranule); granule < range.end; granule += kGranule)
      check_slowly(thread, range, granule, site, context);
    return;
  }
  const auto check = [&](Address granule, Bytes bytes) __attribute__((always_inline)) {
    if (!history.record_if_ordered(thread, granule, access_now(thread, site, context, bytes))) [[unlikely]]
      check_slowly(thread, range, granule, site, context);
  };
  Address granule = align_down(range.start, kGranule);
  if (granule != range.start) {
    check(granule, bytes_in(granule, range));
    granule += kGranule;
  }
  for (; granule + kGranule <= range.end; granule += kGranule) check(granule, kAllBytes);
  if (granule < range.end) check(granule, bytes_in(granule, range));
}

void begin_locked_checks(ThreadState& thread) {
  constexpr int kLockedChecks = 1000;
  thread.locked_checks = kLockedChecks;
  thread.cell_mask = 0;
}

void check_release_of_memory(ThreadState& thread, Range range, const Site& site, toolkit::StackId context) {
  constexpr std::uint64_t kWorthSkipping = 64 * kKiB;
  if (range.size() < kPageSize) return check_access(thread, range, site, context);
  const History& history = thread.detector->history;
  if (range.size() < kWorthSkipping) {
    for (Address granule = align_down(range.start, kGranule); granule < range.end; granule += kGranule) {
      if (!history.is_empty(granule))
        check_access(thread, range.clipped_to(Range::sized(granule, kGranule)), site, context);
    }
    return;
  }
  history.cells.for_each_used(range, [&](Range part) {
    for (Address granule = align_down(part.start, kGranule); granule < part.end; granule += kGranule) {
      if (!history.is_ordered(thread, granule)) check_slowly(thread, range, granule, site, context);
    }
  });
  history.clear(range);
}

void synchronise_on_word(ThreadState& thread, Range range, Ordering ordering) {
  SyncObjects& objects = thread.detector->objects;
  range = Range::sized(range.start % guest::kGuestEnd, range.size());
  for (Address granule = align_down(range.start, kGranule); granule < range.end; granule += kGranule) {
    const std::lock_guard lock(objects.lock_of(granule));
    order_through(thread, make_atomic(thread, granule, bytes_in(granule, range)), ordering);
  }
}

void forget_memory(Detector& detector, Range range) {
  range = range.clipped_to(guest::kGuestSpace);
  if (range.empty()) return;
  if (detector.objects.may_have_any(range)) {
    detector.objects.for_each_within(range, [&detector](SyncObject& object) {
      // One thread may free a barrier before the others have been seen to leave it.
      if (object.kind != SyncObject::Kind::kBarrier) detector.locks.remove(object);
    });
  }
  if (detector.is_threaded) detector.history.clear(range);
  if (detector.errors.excuses_any()) detector.errors.check_again(range);
}

}  // namespace mylna::helgrind
