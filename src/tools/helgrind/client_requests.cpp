#include "tools/helgrind/client_requests.h"

#include "guest/memory.h"
#include "tools/helgrind/detector.h"
#include "tools/helgrind/memory/checks.h"
#include "tools/helgrind/sync/events.h"

namespace mylna::helgrind {
namespace {

constexpr std::uint64_t kHelgrindBase = 'H' << 24 | 'G' << 16, kDrdBase = 'D' << 24 | 'R' << 16;

enum Request : std::uint64_t {
  kCleanMemory = kHelgrindBase,
  kMutexMade = kHelgrindBase + 256 + 3,
  kMutexDestroying,
  kMutexUnlocking,
  kMutexUnlocked,
  kMutexLocking,
  kMutexLocked,
  kRwlockMade = kHelgrindBase + 256 + 14,
  kRwlockDestroying,
  kRwlockAcquired = kHelgrindBase + 256 + 17,
  kRwlockReleased,
  kSemaphoreMade = kHelgrindBase + 256 + 20,
  kSemaphoreDestroying,
  kSemaphorePosting,
  kSemaphoreAcquired,
  kBarrierMaking,
  kBarrierWaiting,
  kBarrierDestroying,
  kUnimplementedAnnotation = kHelgrindBase + 256 + 32,
  kHappensBefore,
  kHappensAfter,
  kForgetHappensBefore,
  kDisableChecking = kHelgrindBase + 256 + 39,
  kEnableChecking,
  kBarrierResizing,
  kCleanBlock,
  kGetAddressability = kHelgrindBase + 256 + 46,

  kGetThreadNumber = kDrdBase,
  kGetThreadId,
  kStartIgnoring,
  kStopIgnoring,
  kRecordLoads = kDrdBase + 6,
  kRecordStores,
  kSetThreadName,
  kDrdSemaphoreMaking = kDrdBase + 10,
  kDrdSemaphoreDestroyed,
  kDrdSemaphoreWaiting,
  kDrdSemaphoreWaited,
  kDrdSemaphorePosting,
};

void set_ignored(ThreadState& thread, AccessKind kind, bool is_ignored) {
  thread.ignores = is_ignored ? thread.ignores | 1U << kind : thread.ignores & ~(1U << kind);
  thread.update_stamp();
}

// helgrind.h passes these on by name only.
void follow_named_annotation(ThreadState& thread, std::string_view name) {
  if (name.starts_with("ANNOTATE_IGNORE_READS_")) set_ignored(thread, kRead, name.ends_with("BEGIN"));
  if (name.starts_with("ANNOTATE_IGNORE_WRITES_")) set_ignored(thread, kWrite, name.ends_with("BEGIN"));
}

// Gives how many of the bytes are checked.
std::uint64_t tell_checked_bytes(Detector& detector, Range range, Address result) {
  constexpr auto kNotAddressable = static_cast<std::uint64_t>(-1);
  if (!detector.process.space.allows(range, PROT_NONE) ||
      (result != 0 && !detector.process.space.allows(Range::sized(result, range.size()), PROT_WRITE)))
    return kNotAddressable;
  std::uint64_t count = 0;
  for (Address byte = range.start; byte < range.end; ++byte) {
    const bool is_checked = !detector.errors.is_excused(byte);
    count += is_checked ? 1 : 0;
    if (result != 0) guest::write<std::uint8_t>(result + byte - range.start, is_checked ? 0xFF : 0);
  }
  return count;
}

constinit thread_local bool is_trying_annotated_mutex = false;

}  // namespace

std::optional<std::uint64_t> serve_request(ThreadState& thread, const tool::ClientRequest& request) {
  Detector& detector = *thread.detector;
  const Address address = request[1];
  const Range range = Range::sized(address, request[2]);
  const auto lock = [&](unsigned traits = 0) {
    return LockUse{address, thread.thread->regs.rip, traits | LockUse::kAnnotated};
  };
  switch (request[0]) {
    case kCleanMemory: forget_memory(detector, range); break;
    case kCleanBlock: {
      const toolkit::HeapBlock block = detector.allocator.heap.find(address);
      if (!block.is_live() || block.start != address) return -1;
      forget_memory(detector, block.range());
      return block.size;
    }
    case kDisableChecking:
    case kStartIgnoring: detector.errors.excuse(range); break;
    case kEnableChecking:
    case kStopIgnoring:
      detector.errors.check_again(range);
      detector.history.clear(range);
      break;
    case kGetAddressability:
      return tell_checked_bytes(detector, Range::sized(address, request[3]), request[2]);
    case kRecordLoads: set_ignored(thread, kRead, request[1] == 0); break;
    case kRecordStores: set_ignored(thread, kWrite, request[1] == 0); break;
    case kUnimplementedAnnotation:
      follow_named_annotation(thread, guest::read_string(address).value_or(""));
      break;

    case kMutexMade:
    case kRwlockMade: detector.locks.on_initialised(thread, address); break;
    case kMutexDestroying: detector.locks.on_destroying(thread, lock(), "pthread_mutex_destroy"); break;
    case kRwlockDestroying: detector.locks.on_destroying(thread, lock(), "pthread_rwlock_destroy"); break;
    case kMutexLocking: is_trying_annotated_mutex = request[2] != 0; break;
    case kMutexLocked:
      detector.locks.on_acquired(thread,
                                 lock(std::exchange(is_trying_annotated_mutex, false) ? LockUse::kTried : 0));
      break;
    case kRwlockAcquired:
      detector.locks.on_acquired(thread, lock(request[2] != 0 ? 0 : LockUse::kShared));
      break;
    case kMutexUnlocking:
    case kRwlockReleased: detector.locks.on_releasing(thread, lock()); break;

    case kHappensBefore:
    case kSemaphorePosting:
    case kDrdSemaphorePosting: release_event(thread, address); break;
    case kHappensAfter:
    case kSemaphoreAcquired:
    case kDrdSemaphoreWaited: acquire_event(thread, address); break;
    case kForgetHappensBefore:
    case kSemaphoreMade:
    case kDrdSemaphoreMaking: forget_object(thread, address, SyncObject::Kind::kEvent); break;
    case kBarrierWaiting:
      leave_annotated_barrier(thread);
      release_event(thread, address);
      thread.annotated_barrier = address;
      break;

    case kGetThreadNumber: return thread.thread->number;
    case kGetThreadId: return thread.id;
    case kSetThreadName: detector.threads.rename(thread.id, guest::read_string(address).value_or("")); break;
    default: {
      // The others tell nothing that is needed here, or ask for traces.
      const std::uint64_t base = request[0] & ~std::uint64_t{0xFFFF};
      if (base != kHelgrindBase && base != kDrdBase) return std::nullopt;
    }
  }
  return 0;
}

}  // namespace mylna::helgrind
