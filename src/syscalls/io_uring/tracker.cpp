#include "syscalls/io_uring/tracker.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

#include "syscalls/argument.h"
#include "syscalls/io_uring/abi.h"
#include "syscalls/io_uring/ring.h"
#include "syscalls/kernel_abi.h"

namespace mylna::syscalls::io_uring {
namespace {

// A ring is named by a descriptor, or by an index that one thread has registered.
struct Handle {
  pid_t thread;  // 0 for a descriptor
  int number;

  static Handle of(std::uint64_t number, bool is_index) {
    return {is_index ? gettid() : 0, static_cast<int>(number)};
  }
  bool operator==(const Handle&) const = default;
};

struct TrackedRing {
  Ring ring;
  std::vector<Handle> handles;
};

std::mutex rings_mutex;
// Both let a process without rings, or with idle ones, skip the lock.
std::atomic<bool> has_rings = false;
std::atomic<bool> has_busy_ring = false;
// An observer that is told of a bad entry may ask for completions before it reports.
thread_local bool holds_rings = false;

// The process's rings, locked.
class Rings {
 public:
  Rings() : lock_(rings_mutex) { holds_rings = true; }
  ~Rings() {
    all().remove_if(
        [](const TrackedRing& tracked) { return tracked.handles.empty() && !tracked.ring.is_busy(); });
    has_rings = !all().empty();
    has_busy_ring = std::any_of(all().begin(), all().end(),
                                [](const TrackedRing& tracked) { return tracked.ring.is_busy(); });
    holds_rings = false;
  }
  Rings(const Rings&) = delete;
  Rings& operator=(const Rings&) = delete;

  // Never destroyed, since other threads make calls while the process exits.
  std::list<TrackedRing>& all() const {
    static auto* const rings = new std::list<TrackedRing>;
    return *rings;
  }

  TrackedRing* find(Handle handle) const {
    for (TrackedRing& tracked : all()) {
      if (std::count(tracked.handles.begin(), tracked.handles.end(), handle) != 0) return &tracked;
    }
    return nullptr;
  }

  void forget(Handle handle) const {
    for (TrackedRing& tracked : all()) std::erase(tracked.handles, handle);
  }

  void add_alias(Handle existing, Handle alias) const {
    if (existing == alias) return;
    forget(alias);
    if (TrackedRing* tracked = find(existing)) tracked->handles.push_back(alias);
  }

 private:
  std::lock_guard<std::mutex> lock_;
};

Handle entered_ring(const Call& call) {
  return Handle::of(call.args[0], (call.args[3] & IORING_ENTER_REGISTERED_RING) != 0);
}

Handle registering_ring(const Call& call) {
  return Handle::of(call.args[0], (call.args[1] & kRegisterByIndex) != 0);
}

void after_setup(const Call& call, std::int64_t result, Observer& observer) {
  io_uring_params parameters = {};
  if (!observer.copy_in(&parameters, call.args[1], sizeof parameters)) return;
  const Handle handle = Handle::of(result, (parameters.flags & kSetupRegisteredFdOnly) != 0);
  const Rings rings;
  rings.forget(handle);
  rings.all().push_back({Ring(parameters), {handle}});
}

void after_register(const Call& call, std::int64_t result, Observer& observer) {
  const Rings rings;
  const std::uint32_t opcode = call.args[1] & ~kRegisterByIndex;
  if (opcode == IORING_REGISTER_RING_FDS || opcode == IORING_UNREGISTER_RING_FDS) {
    for (std::int64_t i = 0; i < result; ++i) {
      io_uring_rsrc_update update = {};
      if (!observer.copy_in(&update, call.args[2] + i * sizeof update, sizeof update)) return;
      const Handle index = Handle::of(update.offset, true);
      if (opcode == IORING_REGISTER_RING_FDS) {
        rings.add_alias(Handle::of(update.data, false), index);
      } else {
        rings.forget(index);
      }
    }
  } else if (opcode == kRegisterResize) {
    TrackedRing* tracked = rings.find(registering_ring(call));
    io_uring_params parameters = {};
    if (tracked != nullptr && observer.copy_in(&parameters, call.args[2], sizeof parameters))
      tracked->ring.resize(parameters);
  } else if (opcode == IORING_REGISTER_PBUF_RING || opcode == IORING_UNREGISTER_PBUF_RING) {
    TrackedRing* tracked = rings.find(registering_ring(call));
    io_uring_buf_reg buffers = {};
    if (tracked == nullptr || !observer.copy_in(&buffers, call.args[2], sizeof buffers)) return;
    if (opcode == IORING_REGISTER_PBUF_RING) {
      tracked->ring.add_buffer_ring(buffers.bgid, buffers.ring_addr, buffers.ring_entries);
    } else {
      tracked->ring.remove_buffer_ring(buffers.bgid);
    }
  }
}

void after_enter(const Call& call, Observer& observer) {
  const Rings rings;
  if (TrackedRing* tracked = rings.find(entered_ring(call))) {
    tracked->ring.collect(observer);
    tracked->ring.settle(observer);
  }
}

void after_mmap(const Call& call, Address address) {
  if ((call.args[3] & MAP_ANONYMOUS) != 0) return;
  const Rings rings;
  if (TrackedRing* tracked = rings.find(Handle::of(call.args[4], false)))
    tracked->ring.mapped(call.args[5], address);
}

void after_munmap(const Call& call) {
  const Rings rings;
  for (TrackedRing& tracked : rings.all()) tracked.ring.unmapped(saturated_range(call.args[0], call.args[1]));
}

}  // namespace

void before_call(const Call& call, Observer& observer) {
  if (!has_rings) return;
  collect(observer);
  if (call.number != __NR_io_uring_enter) return;
  const Rings rings;
  if (TrackedRing* tracked = rings.find(entered_ring(call))) tracked->ring.submit(call.args[1], observer);
}

void after_call(const Call& call, std::int64_t result, Observer& observer) {
  if (call.number == __NR_io_uring_setup && !is_failure(result)) after_setup(call, result, observer);
  if (!has_rings) return;
  if (call.number == __NR_io_uring_enter) after_enter(call, observer);
  if (is_failure(result)) return;
  switch (call.number) {
    case __NR_io_uring_register: after_register(call, result, observer); break;
    case __NR_mmap: after_mmap(call, result); break;
    case __NR_munmap: after_munmap(call); break;
    case __NR_close: Rings().forget(Handle::of(call.args[0], false)); break;
    case __NR_fcntl:
      if (call.args[1] != F_DUPFD && call.args[1] != F_DUPFD_CLOEXEC) break;
      [[fallthrough]];
    case __NR_dup:
    case __NR_dup2:
    case __NR_dup3: Rings().add_alias(Handle::of(call.args[0], false), Handle::of(result, false)); break;
    default: break;
  }
  collect(observer);
}

bool collect(Observer& observer) {
  if (!has_busy_ring || holds_rings) return false;
  const Rings rings;
  bool found = false;
  for (TrackedRing& tracked : rings.all()) found |= tracked.ring.collect(observer);
  return found;
}

std::mutex& mutex() { return rings_mutex; }

}  // namespace mylna::syscalls::io_uring
