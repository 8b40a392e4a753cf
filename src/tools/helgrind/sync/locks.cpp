#include "tools/helgrind/sync/locks.h"

#include <fmt/core.h>
#include <linux/futex.h>

#include "guest/memory.h"
#include "tools/helgrind/detector.h"

namespace mylna::helgrind {
namespace {

constexpr SyncObject::Kind kLock = SyncObject::Kind::kLock;

HeldLock* find_held(const ThreadState& thread, Address address) {
  std::vector<HeldLock>& held = *thread.held;
  for (std::size_t index = held.size(); index-- > 0;) {
    if (held[index].address == address) return &held[index];
  }
  return nullptr;
}

void drop_held(ThreadState& thread, HeldLock* lock) {
  if (lock == nullptr) return;
  // Swaps, since a loop of copies would become a call of memmove.
  for (; lock != &thread.held->back(); ++lock) std::swap(lock[0], lock[1]);
  thread.held->pop_back();
}

// The kernel releases those on the thread's list, and the next owner is told.
bool is_robust(Address lock) {
  constexpr std::uint64_t kMutexBytes = 40;
  // musl has done that itself by now, and has a bit of the first word for it.
  constexpr int kRobustInMusl = 4;
  if ((guest::read<int>(lock).value_or(0) & kRobustInMusl) != 0) return true;
  Address head = 0;
  std::size_t size = 0;
  raw_syscall(SYS_get_robust_list, 0, &head, &size);
  Address entry = guest::read<Address>(head).value_or(head) & ~1;
  for (int count = 0; entry != head && count < ROBUST_LIST_LIMIT; ++count) {
    if (Range::sized(lock, kMutexBytes).contains(entry)) return true;
    entry = guest::read<Address>(entry).value_or(head) & ~1;
  }
  return false;
}

}  // namespace

bool Locks::holds(const ThreadState& thread, Address address) {
  return find_held(thread, address) != nullptr;
}

SyncObject* Locks::find(const HeldLock& lock) const {
  SyncObject* const object = detector_.objects.find(lock.address, kLock);
  return object != nullptr && object->version == lock.serial ? object : nullptr;
}

// A robust mutex may be handed on before its owner has quite ended.
void Locks::inherit_from(ThreadState& thread, toolkit::ThreadId owner) {
  thread.thread->save_extended_state();
  Time last = 0;
  detector_.process.world.for_each_thread([&](guest::Thread& each) {
    if (const ThreadState* other = state_of(each); other != nullptr && other->id == owner) last = other->time;
  });
  if (last == 0) return detector_.clocks.join(thread, owner);
  detector_.clocks.acquire_from(thread, last);
}

void Locks::on_acquired(ThreadState& thread, const LockUse& use) {
  Clocks& clocks = detector_.clocks;
  HeldLock taken{use.address, 0, !use.has(LockUse::kShared), {use.function, detector_.callers_of(thread)}};
  toolkit::ThreadId dead_owner = 0;
  {
    const std::lock_guard guard(detector_.objects.lock_of(use.address));
    SyncObject& lock = detector_.objects.find_or_add(*thread.thread, use.address, kLock);
    if (lock.version.load(std::memory_order_relaxed) == 0) {
      lock.version = ++last_serial_;
      lock.related = use.function;
      lock.context = taken.taken_at.callers;
      lock.is_flagged = !use.has(LockUse::kAnnotated);
    }
    taken.serial = lock.version.load(std::memory_order_relaxed);
    if (taken.is_exclusive && lock.owner == thread.id) return void(++lock.count);
    dead_owner = lock.owner;
    clocks.acquire(thread, lock.clock);
    if (taken.is_exclusive) clocks.acquire(thread, lock.second);
    lock.count = taken.is_exclusive || lock.owner != 0 ? 1 : lock.count + 1;
    lock.owner = taken.is_exclusive ? thread.id : 0;
  }
  if (dead_owner != 0) inherit_from(thread, dead_owner);
  std::vector<HeldLock>& held = *thread.held;
  if (!held.empty() && !use.has(LockUse::kTried) && detector_.settings.tracks_lock_order)
    note_nesting(thread, taken);
  if (held.size() == held.capacity()) thread.thread->save_extended_state();
  held.push_back(taken);
  clocks.tick(thread);
}

void Locks::on_releasing(ThreadState& thread, const LockUse& use) {
  HeldLock* const held = find_held(thread, use.address);
  bool is_known = false, is_taken = false;
  toolkit::ThreadId owner = 0;
  {
    const std::lock_guard guard(detector_.objects.lock_of(use.address));
    if (SyncObject* const lock = detector_.objects.find(use.address, kLock)) {
      is_known = true;
      is_taken = lock->count != 0;
      owner = lock->owner;
      if (owner == thread.id && lock->count > 1) return void(--lock->count);
      detector_.clocks.release(thread, is_taken && owner == 0 ? lock->second : lock->clock);
      lock->count = is_taken && owner == 0 ? lock->count - 1 : 0;
      lock->owner = 0;
    }
  }
  const bool is_own = owner == thread.id || (held != nullptr && (!is_known || (is_taken && owner == 0)));
  drop_held(thread, held);
  detector_.clocks.tick(thread);
  if (is_own || use.has(LockUse::kLenient)) [[likely]]
    return;
  if (last_before_fork_ != 0 && is_taken && owner <= last_before_fork_ && owner != fork_survivor_) return;
  thread.thread->save_extended_state();
  detector_.errors.bad_unlock(thread, use,
                              !is_known  ? findings::Kind::kUnlockBogus
                              : is_taken ? findings::Kind::kUnlockForeign
                                         : findings::Kind::kUnlockUnlocked,
                              owner);
}

void Locks::on_initialised(ThreadState& thread, Address address) {
  while (HeldLock* const held = find_held(thread, address)) {
    drop_held(thread, held);
    detector_.clocks.tick(thread);
  }
  const std::lock_guard guard(detector_.objects.lock_of(address));
  SyncObject* const lock = detector_.objects.find(address, kLock);
  if (lock == nullptr) return;
  if (lock->has_order) thread.thread->save_extended_state();
  remove(*lock);
}

void Locks::on_destroying(ThreadState& thread, const LockUse& use, std::string_view function) {
  bool is_taken = false;
  {
    const std::lock_guard guard(detector_.objects.lock_of(use.address));
    const SyncObject* const lock = detector_.objects.find(use.address, kLock);
    is_taken =
        lock != nullptr && lock->count != 0 && (lock->owner > last_before_fork_ || last_before_fork_ == 0);
  }
  if (!is_taken) return on_initialised(thread, use.address);
  thread.thread->save_extended_state();
  detector_.errors.misuse(thread, use.function, fmt::format("{} of a locked mutex", function), use.address);
  // One error is enough, though the lock may never be released now.
  if (holds(thread, use.address)) {
    drop_held(thread, find_held(thread, use.address));
    detector_.clocks.tick(thread);
  }
}

void Locks::remove(SyncObject& object) {
  if (object.has_order) order_.forget(object.version);
  detector_.objects.remove(object);
}

bool Locks::on_written(ThreadState& thread, Address granule, Bytes bytes) {
  bool is_watched = false;
  detector_.objects.for_each_in(granule, [&](SyncObject& lock) {
    if (!lock.has_order || !lock.is_flagged) return;
    if ((bytes >> lock.address % kGranule & 1) == 0 || lock.count != 0) return void(is_watched = true);
    thread.thread->save_extended_state();
    order_.forget(lock.version);
    lock.has_order = false;
    lock.version = 0;
  });
  return is_watched;
}

// They have been freed, or unlocked by another thread.
void Locks::drop_stale(ThreadState& thread) {
  std::erase_if(*thread.held, [&](const HeldLock& held) {
    const std::lock_guard guard(detector_.objects.lock_of(held.address));
    const SyncObject* const lock = find(held);
    return lock == nullptr || lock->count == 0 || lock->owner != (held.is_exclusive ? thread.id : 0);
  });
}

// False for a lock whose end would not be seen: a single thread's writes to its stack are not checked.
bool Locks::enter_in_order(ThreadState& thread, const HeldLock& held) {
  if (!detector_.is_threaded && thread.thread->calls.home().contains(held.address)) return false;
  const std::lock_guard guard(detector_.objects.lock_of(held.address));
  SyncObject* const lock = find(held);
  if (lock == nullptr) return false;
  lock->has_order = true;
  if (lock->is_flagged && detector_.is_threaded)
    detector_.history.crowd(align_down(held.address, kGranule), kWrite);
  return true;
}

void Locks::note_nesting(ThreadState& thread, const HeldLock& taken) {
  const auto mix = [](std::uint64_t hash, const HeldLock& lock) {
    return (hash + 2 * std::uint64_t{lock.serial} + (lock.is_exclusive ? 1 : 0)) * 0x9E3779B97F4A7C15;
  };
  std::uint64_t hash = mix(detector_.is_threaded ? 1 : 0, taken);
  for (const HeldLock& outer : *thread.held) hash = mix(hash ^ hash >> 29, outer);
  std::uint64_t& known = thread.known_nestings[(hash >> 40) % thread.known_nestings.size()];
  if (std::exchange(known, hash) == hash) return;

  thread.thread->save_extended_state();
  drop_stale(thread);
  // A reader may take its lock again.
  if (holds(thread, taken.address) || !enter_in_order(thread, taken)) return;
  std::vector<HeldLock> outer = *thread.held;
  std::erase_if(outer, [&](const HeldLock& each) { return !enter_in_order(thread, each); });
  if (const auto cycle = order_.add(outer, taken); !cycle.empty()) detector_.errors.lock_order(thread, cycle);
}

void Locks::on_thread_exit(ThreadState& thread) {
  drop_stale(thread);
  std::vector<HeldLock> left;
  for (const HeldLock& held : *thread.held) {
    const bool is_handed_on = is_robust(held.address);
    if (!is_handed_on) left.push_back(held);
    const std::lock_guard guard(detector_.objects.lock_of(held.address));
    SyncObject* const lock = find(held);
    if (lock == nullptr) continue;
    detector_.clocks.release(thread, lock->clock);
    if (is_handed_on) lock->owner = lock->count = 0;
  }
  if (!left.empty()) detector_.errors.exit_with_locks(thread, left);
}

void Locks::on_fork_child(const ThreadState& thread, toolkit::ThreadId last_id) {
  if (!detector_.is_threaded) return;
  last_before_fork_ = last_id;
  fork_survivor_ = thread.id;
}

std::optional<CallPlace> Locks::first_use(Address address) {
  const std::lock_guard guard(detector_.objects.lock_of(address));
  const SyncObject* const lock = detector_.objects.find(address, kLock);
  return lock == nullptr ? std::nullopt : std::optional(CallPlace{lock->related, lock->context});
}

std::string Locks::describe(std::optional<Address> address) {
  std::string text;
  detector_.objects.for_each_within(
      address ? Range::sized(*address, 1) : guest::kGuestSpace, [&](SyncObject& lock) {
        if (lock.kind != kLock) return;
        text += fmt::format("Lock ga {:#x}: {}\n", lock.address,
                            lock.count == 0   ? "free"
                            : lock.owner == 0 ? fmt::format("held by {} readers", lock.count)
                                              : fmt::format("held by thread #{}", lock.owner));
      });
  return text.empty() ? "no lock is known\n" : text;
}

}  // namespace mylna::helgrind
