#include "tools/helgrind/clocks/clocks.h"

#include <algorithm>

namespace mylna::helgrind {
namespace {

constexpr std::size_t kTablesBytes = kSlots * 2 * kOwnEntries * sizeof(Spilled);
constexpr Time kLastEpoch = kNever - 4 * kEpoch;

bool raise_times(Time* times, const Time* others, unsigned count) {
  Time raised = 0;
  for (unsigned slot = 1; slot < count; ++slot) {
    const Time higher = std::max(times[slot], others[slot]);
    raised |= higher ^ times[slot];
    times[slot] = higher;
  }
  return raised != 0;
}

}  // namespace

Clocks::Clocks()
    : tables_(reinterpret_cast<Spilled*>(reserve_memory(kTablesBytes))),
      lock_history_(reinterpret_cast<LocksOfEpoch*>(
          reserve_memory(kSlots * kRememberedEpochs * sizeof(LocksOfEpoch)))) {}

void Clocks::merge(Clock& into, const Time* times, unsigned count) {
  if (into.size < count || into.era != era_) [[unlikely]] {
    const unsigned kept = into.era == era_ ? into.size : 0;
    const std::size_t bytes = Pool::rounded(count * sizeof(Time));
    const Clock larger{pool_.allocate(bytes), static_cast<std::uint16_t>(bytes / sizeof(Time)), era_};
    // Volatile, or the loop would become a call of memcpy.
    volatile Time* const to = pool_.at<Time>(larger.times);
    for (unsigned slot = 0; slot < larger.size; ++slot)
      to[slot] = slot < kept ? pool_.at<Time>(into.times)[slot] : 0;
    discard(into);
    into = larger;
  }
  raise_times(pool_.at<Time>(into.times), times, count);
}

void Clocks::merge(Clock& into, const Clock& from) {
  if (from.era == era_) merge(into, pool_.at<Time>(from.times), from.size);
}

void Clocks::discard(Clock& clock) {
  if (clock.times != 0) pool_.free(clock.times, clock.size * sizeof(Time));
  clock = {};
}

bool Clocks::acquire(ThreadState& thread, const Clock& clock) const {
  return clock.era == era_ && raise_times(thread.clock.data(), pool_.at<Time>(clock.times),
                                          std::min<unsigned>(clock.size, width()));
}

// A live thread's clock is read while it grows. The slot's own time is left out.
template <class Visit>
void Clocks::with_clock_of(Time time, Visit&& visit) {
  const std::lock_guard lock(lock_);
  const Slot& slot = slots_[slot_of(time)];
  const Time* const known =
      slot.holder != nullptr ? slot.holder->clock.data() : pool_.at<Time>(slot.final.times);
  const unsigned count = slot.holder != nullptr ? width() : std::min<unsigned>(slot.final.size, width());
  std::array<Time, kSlots> times;
  for (unsigned each = 0; each < width(); ++each)
    times[each] = each < count ? static_cast<const volatile Time*>(known)[each] : 0;
  times[slot_of(time)] = time;
  visit(times.data(), width());
}

bool Clocks::acquire_from(ThreadState& thread, Time time) {
  if (thread.is_after(time)) return false;
  with_clock_of(time,
                [&](const Time* times, unsigned count) { raise_times(thread.clock.data(), times, count); });
  return true;
}

void Clocks::release_for(Time time, Clock& clock) {
  with_clock_of(time, [&](const Time* times, unsigned count) { merge(clock, times, count); });
}

void Clocks::tick(ThreadState& thread) {
  if (thread.time >= kLastEpoch) [[unlikely]]
    move_to_new_slot(thread);
  if (thread.time != 0) [[likely]] {
    const std::vector<HeldLock>& held = *thread.held;
    const Time next = thread.time + (holds_locks(thread.time) == held.empty() ? kEpoch : 2 * kEpoch);
    if (!held.empty()) {
      LocksOfEpoch& entry = locks_entry(next);
      entry.time = next;
      entry.count = held.size();
      for (std::size_t index = 0; index < std::min(held.size(), entry.addresses.size()); ++index)
        entry.addresses[index] = held[index].address;
    }
    thread.clock[slot_of(next)] = thread.time = next;
  }
  thread.update_stamp();
}

// Whoever learns a time of a slot's new holder knows all of the former one's. That is the truth if the thread
// knows it already; otherwise it is put off until many slots are idle.
unsigned Clocks::choose_slot(const ThreadState& thread) {
  constexpr std::size_t kMostIdle = 64;
  auto chosen =
      std::ranges::find_if(free_slots_, [&](unsigned each) { return thread.is_after(slots_[each].last); });
  if (chosen == free_slots_.end()) {
    if (free_slots_.size() < kMostIdle && width() < kSlots) return width_++;
    if (free_slots_.empty()) return 0;
    chosen = free_slots_.begin();
  }
  const unsigned slot = *chosen;
  free_slots_.erase(chosen);
  return slot;
}

void Clocks::take_slot(ThreadState& thread) {
  const unsigned index = choose_slot(thread);
  thread.own_accesses = table_of(index);
  thread.time = 0;
  if (index == 0) return;
  Slot& slot = slots_[index];
  acquire(thread, slot.final);
  discard(slot.final);
  slot.holder = &thread;
  thread.clock[index] = thread.time = std::max<Time>(slot.last, index);
  slot.tenures.push_back({thread.time + kEpoch, thread.id});
}

void Clocks::leave_slot(ThreadState& thread) {
  if (thread.time == 0) return;
  Slot& slot = slots_[slot_of(thread.time)];
  release(thread, slot.final);
  slot.holder = nullptr;
  slot.last = thread.time;
  if (thread.time < kLastEpoch) return free_slots_.push_back(slot_of(thread.time));
  ++exhausted_;
}

void Clocks::move_to_new_slot(ThreadState& thread) {
  thread.thread->save_extended_state();
  const std::lock_guard lock(lock_);
  leave_slot(thread);
  take_slot(thread);
  if (wants_new_era()) thread.thread->interrupt();
}

void Clocks::start_thread(ThreadState& thread, const ThreadState* parent) {
  thread.clock.fill(0);
  if (parent != nullptr) raise_times(thread.clock.data(), parent->clock.data(), width());
  {
    const std::lock_guard lock(lock_);
    take_slot(thread);
  }
  tick(thread);
}

void Clocks::end_thread(ThreadState& thread) {
  const std::lock_guard lock(lock_);
  if (last_times_.size() <= thread.id) last_times_.resize(2 * std::size_t{thread.id});
  // What a thread without a slot has learnt goes to whoever joins any such thread.
  if (thread.time == 0) release(thread, slots_[0].final);
  last_times_[thread.id] = thread.time;
  leave_slot(thread);
}

void Clocks::join(ThreadState& thread, toolkit::ThreadId ended) {
  Time last = 0;
  {
    const std::lock_guard lock(lock_);
    if (ended < last_times_.size()) last = last_times_[ended];
    if (last == 0) acquire(thread, slots_[0].final);
  }
  if (last != 0)
    with_clock_of(last,
                  [&](const Time* times, unsigned count) { raise_times(thread.clock.data(), times, count); });
  tick(thread);
}

toolkit::ThreadId Clocks::thread_at(Time time) {
  const std::lock_guard lock(lock_);
  const std::vector<Tenure>& tenures = slots_[slot_of(time)].tenures;
  const auto next = std::ranges::upper_bound(tenures, time, {}, &Tenure::first);
  return next == tenures.begin() ? 1 : next[-1].thread;
}

std::optional<Clocks::Locks> Clocks::locks_at(Time time) const {
  if (!holds_locks(time)) return Locks{};
  const LocksOfEpoch entry = locks_entry(time);
  if (entry.time != time) return std::nullopt;
  const auto shown =
      std::span(entry.addresses).first(std::min<std::size_t>(entry.count, entry.addresses.size()));
  return Locks{{shown.begin(), shown.end()}, entry.count};
}

void Clocks::begin_era() {
  for (Slot& slot : std::span(slots_).first(width())) {
    discard(slot.final);
    slot = {};
  }
  discard_memory(tables_, kTablesBytes);
  discard_memory(lock_history_, kSlots * kRememberedEpochs * sizeof(LocksOfEpoch));
  free_slots_.clear();
  last_times_.clear();
  era_ = era_ == UINT16_MAX ? 1 : era_ + 1;
  width_ = 1;
  exhausted_ = 0;
}

}  // namespace mylna::helgrind
