#include "tools/helgrind/sync/events.h"

#include "guest/memory.h"
#include "tools/helgrind/detector.h"

namespace mylna::helgrind {
namespace {

template <class Use>
auto with_object(ThreadState& thread, Address address, SyncObject::Kind kind, Use&& use) {
  SyncObjects& objects = thread.detector->objects;
  const std::lock_guard lock(objects.lock_of(address));
  return use(objects.find_or_add(*thread.thread, address, kind), thread.detector->clocks);
}

// The routine's end is not seen. Its thread is still inside the call, unless this is that thread.
void acquire_once(ThreadState& thread, Address control, bool may_have_run_it) {
  Detector& detector = *thread.detector;
  const bool is_done = with_object(thread, control, SyncObject::Kind::kOnce,
                                   [](const SyncObject& once, Clocks&) { return once.is_flagged; });
  if (!is_done) {
    thread.thread->save_extended_state();
    std::vector<Time> callers;
    detector.process.world.for_each_thread([&](guest::Thread& each) {
      const ThreadState* other = state_of(each);
      if (other != nullptr && other != &thread && other->once_depth > 0) callers.push_back(other->time);
    });
    with_object(thread, control, SyncObject::Kind::kOnce, [&](SyncObject& once, Clocks& clocks) {
      if (std::exchange(once.is_flagged, true)) return;
      for (const Time time : callers) clocks.release_for(time, once.clock);
      if (may_have_run_it) clocks.release(thread, once.clock);
    });
  }
  with_object(thread, control, SyncObject::Kind::kOnce, [&](const SyncObject& once, Clocks& clocks) {
    if (clocks.acquire(thread, once.clock) || may_have_run_it) clocks.tick(thread);
  });
}

}  // namespace

void release_event(ThreadState& thread, Address address) {
  with_object(thread, address, SyncObject::Kind::kEvent, [&](SyncObject& event, Clocks& clocks) {
    clocks.release(thread, event.clock);
    clocks.tick(thread);
  });
}

void acquire_event(ThreadState& thread, Address address) {
  Detector& detector = *thread.detector;
  const std::lock_guard lock(detector.objects.lock_of(address));
  const SyncObject* event = detector.objects.find(address, SyncObject::Kind::kEvent);
  if (event != nullptr && detector.clocks.acquire(thread, event->clock)) detector.clocks.tick(thread);
}

void forget_object(ThreadState& thread, Address address, SyncObject::Kind kind) {
  SyncObjects& objects = thread.detector->objects;
  const std::lock_guard lock(objects.lock_of(address));
  if (SyncObject* object = objects.find(address, kind)) objects.remove(*object);
}

// Threads of its former life may still be on their way out, so the clocks stay.
void start_barrier(ThreadState& thread, Address address, std::uint32_t size) {
  with_object(thread, address, SyncObject::Kind::kBarrier,
              [&](SyncObject& barrier, Clocks&) { barrier.context = size; });
}

std::uint32_t enter_barrier(ThreadState& thread, Address address) {
  return with_object(thread, address, SyncObject::Kind::kBarrier, [&](SyncObject& barrier, Clocks& clocks) {
    clocks.release(thread, barrier.clock);
    clocks.tick(thread);
    if (++barrier.count > barrier.context) barrier.is_flagged = true;
    return barrier.version.load();
  });
}

// The first to leave closes the round: all of it have arrived by then, and none of the next.
void leave_barrier(ThreadState& thread, Address address, std::uint32_t round) {
  with_object(thread, address, SyncObject::Kind::kBarrier, [&](SyncObject& barrier, Clocks& clocks) {
    if (barrier.version == round || barrier.is_flagged) {
      clocks.merge(barrier.second, barrier.clock);
      barrier.count = 0;
      ++barrier.version;
    }
    if (clocks.acquire(thread, barrier.second)) clocks.tick(thread);
  });
}

bool leave_annotated_barrier(ThreadState& thread) {
  if (thread.annotated_barrier == 0) return false;
  acquire_event(thread, std::exchange(thread.annotated_barrier, 0));
  return true;
}

bool enter_once(ThreadState& thread, Address control) {
  constexpr int kDone = 2;  // in glibc and in musl
  if (guest::read<int>(control) == kDone) {
    acquire_once(thread, control, false);
    return false;
  }
  ++thread.once_depth;
  // The memory may have been another control's.
  with_object(thread, control, SyncObject::Kind::kOnce, [&](SyncObject& once, Clocks& clocks) {
    if (guest::read<int>(control) != kDone) once.is_flagged = false;
    // An earlier try may have thrown.
    if (clocks.acquire(thread, once.clock)) clocks.tick(thread);
  });
  return true;
}

void leave_once(ThreadState& thread, Address control, bool has_returned) {
  if (has_returned) {
    acquire_once(thread, control, true);
  } else {
    with_object(thread, control, SyncObject::Kind::kOnce, [&](SyncObject& once, Clocks& clocks) {
      clocks.release(thread, once.clock);
      clocks.tick(thread);
    });
  }
  --thread.once_depth;
}

}  // namespace mylna::helgrind
