#include "tools/helgrind/sync/library_calls.h"

#include <cerrno>
#include <unordered_map>

#include "base/raw_syscall.h"
#include "tools/helgrind/detector.h"
#include "tools/helgrind/memory/checks.h"
#include "tools/helgrind/sync/events.h"

namespace mylna::helgrind {
namespace {

using tool::LeafCall;
using toolkit::WrappedCall;

struct LibraryFunction {
  enum Trait : unsigned {
    // The lower ones are LockUse's.
    kC11 = 0x200,  // its result is no error number
    kOpaque =
        0x400,  // the locks that it takes and releases by way of other functions are not the program's doing
    kAnywhere = 0x800,  // not in the C library
  };

  std::string_view name;  // without leading underscores
  toolkit::Wrapper wrapper;
  unsigned traits = 0;
};
using enum LibraryFunction::Trait;

const LibraryFunction& function_of(const WrappedCall& call) {
  return *static_cast<const LibraryFunction*>(call.wrapper->data);
}
int result_of(LeafCall leaf) { return static_cast<int>(leaf.thread.gpr(x86::kRax)); }
LockUse lock_use(const WrappedCall& call, int argument = 0) {
  return {call.arguments[argument], call.function, function_of(call).traits & 0xFF};
}

bool is_own_wrapper(const WrappedCall& call);

bool is_inside_another(const WrappedCall& call) {
  const auto outer = toolkit::FunctionWrappers::pending();
  if (outer.empty()) [[likely]]
    return false;
  const CodeMap& code = this_thread.detector->code;
  return is_own_wrapper(outer.back()) && (function_of(outer.back()).traits & kOpaque) != 0 &&
         (outer.back().sp == call.sp || code.is_c_library(call.return_address));
}

// The dynamic linker's, for one. They order threads, and are not the program's to get right.
bool is_librarys_lock(Address lock) { return this_thread.detector->code.is_c_library(lock); }

void report_failure(LeafCall leaf, const WrappedCall& call) {
  const int error = result_of(leaf);
  if ((function_of(call).traits & kC11) != 0 || (error != EINVAL && error != EDEADLK && error != EPERM))
    return;
  leaf.with_libraries();
  this_thread.detector->errors.failed_call(this_thread, call.function, function_of(call).name, error);
}

bool enter_lock(LeafCall /*leaf*/, WrappedCall& call) { return !is_inside_another(call); }

void leave_lock(LeafCall leaf, const WrappedCall& call) {
  if (result_of(leaf) != 0 && result_of(leaf) != EOWNERDEAD) return report_failure(leaf, call);
  if (is_librarys_lock(call.arguments[0])) return acquire_event(this_thread, call.arguments[0]);
  this_thread.detector->locks.on_acquired(this_thread, lock_use(call));
}

bool enter_unlock(LeafCall /*leaf*/, WrappedCall& call) {
  if (is_inside_another(call)) return false;
  is_librarys_lock(call.arguments[0]) ? release_event(this_thread, call.arguments[0])
                                      : this_thread.detector->locks.on_releasing(this_thread, lock_use(call));
  return false;
}

bool enter_lock_init(LeafCall /*leaf*/, WrappedCall& call) {
  this_thread.detector->locks.on_initialised(this_thread, call.arguments[0]);
  return false;
}

bool enter_lock_destroy(LeafCall /*leaf*/, WrappedCall& call) {
  this_thread.detector->locks.on_destroying(this_thread, lock_use(call), function_of(call).name);
  return false;
}

// A condition orders nothing by itself: its mutex does.
bool enter_wait(LeafCall leaf, WrappedCall& call) {
  if (is_inside_another(call)) return false;
  Detector& detector = *this_thread.detector;
  const Address mutex = call.arguments[1];
  if (is_librarys_lock(mutex)) {
    release_event(this_thread, mutex);
  } else if (Locks::holds(this_thread, mutex)) {
    detector.locks.on_releasing(this_thread, lock_use(call, 1));
    call.note = 1;
  } else {
    leaf.with_libraries();
    detector.errors.misuse(this_thread, call.function, "pthread_cond_{timed}wait called with un-held mutex",
                           mutex);
  }
  if (detector.settings.checks_signallers && call.note != 0) {
    const std::lock_guard lock(detector.objects.lock_of(call.arguments[0]));
    detector.objects.find_or_add(leaf.thread, call.arguments[0], SyncObject::Kind::kCondition).related =
        mutex;
  }
  return true;
}

// A cancelled thread has the mutex too, by the time that its handlers run.
void end_wait(guest::Thread& /*thread*/, const WrappedCall& call) {
  if (is_librarys_lock(call.arguments[1])) return acquire_event(this_thread, call.arguments[1]);
  this_thread.detector->locks.on_acquired(this_thread, lock_use(call, 1));
}

void leave_wait(LeafCall leaf, const WrappedCall& call) {
  const bool has_refused_mutex = call.note == 0 && result_of(leaf) == EPERM;
  if (!has_refused_mutex) end_wait(leaf.thread, call);
  if (call.note != 0) report_failure(leaf, call);
}

bool enter_signal(LeafCall leaf, WrappedCall& call) {
  Detector& detector = *this_thread.detector;
  Address mutex = 0;
  {
    const std::lock_guard lock(detector.objects.lock_of(call.arguments[0]));
    if (const SyncObject* known = detector.objects.find(call.arguments[0], SyncObject::Kind::kCondition))
      mutex = known->related;
  }
  if (mutex == 0 || Locks::holds(this_thread, mutex)) return false;
  leaf.with_libraries();
  detector.errors.misuse(
      this_thread, call.function,
      "pthread_cond_{signal,broadcast}: dubious: associated lock is not held by calling thread", mutex);
  return false;
}

template <SyncObject::Kind kKind>
bool enter_object_init(LeafCall /*leaf*/, WrappedCall& call) {
  forget_object(this_thread, call.arguments[0], kKind);
  return false;
}

bool enter_release(LeafCall /*leaf*/, WrappedCall& call) {
  release_event(this_thread, call.arguments[0]);
  return false;
}
void leave_acquire(LeafCall /*leaf*/, const WrappedCall& call) {
  acquire_event(this_thread, call.arguments[0]);
}
void leave_acquire_if_zero(LeafCall leaf, const WrappedCall& call) {
  if (result_of(leaf) == 0) leave_acquire(leaf, call);
}

bool enter_barrier_init(LeafCall /*leaf*/, WrappedCall& call) {
  start_barrier(this_thread, call.arguments[0], static_cast<std::uint32_t>(call.arguments[2]));
  return true;
}
bool enter_barrier_wait(LeafCall /*leaf*/, WrappedCall& call) {
  call.note = enter_barrier(this_thread, call.arguments[0]);
  return true;
}
void leave_barrier_wait(LeafCall /*leaf*/, const WrappedCall& call) {
  leave_barrier(this_thread, call.arguments[0], static_cast<std::uint32_t>(call.note));
}

bool enter_once_call(LeafCall /*leaf*/, WrappedCall& call) {
  return enter_once(this_thread, call.arguments[0]);
}
void leave_once_call(LeafCall /*leaf*/, const WrappedCall& call) {
  leave_once(this_thread, call.arguments[0], true);
}
void abandon_once_call(guest::Thread& /*thread*/, const WrappedCall& call) {
  leave_once(this_thread, call.arguments[0], false);
}

// Later threads test the guard's first byte inline.
bool enter_guard_release(LeafCall /*leaf*/, WrappedCall& call) {
  if (this_thread.detector->is_threaded)
    synchronise_on_word(this_thread, Range::sized(call.arguments[0], 1), Ordering::kRelease);
  return false;
}

// musl runs a cancelled thread's handlers without leaving any frame.
bool enter_thread_exit(LeafCall leaf, WrappedCall& /*call*/) {
  toolkit::FunctionWrappers::abandon_all(leaf.thread);
  if (leaf.thread.tid == raw_syscall(SYS_getpid)) this_thread.detector->has_main_left = true;
  return false;
}

bool enter_exit_registration(LeafCall /*leaf*/, WrappedCall& /*call*/) {
  release_event(this_thread, address_of_channel(Channel::kExitHandlers));
  return false;
}
// The C library calls exit in the last thread, when the others have ended or are about to.
void follow_all_threads(LeafCall leaf) {
  Detector& detector = *this_thread.detector;
  leaf.with_libraries();
  std::vector<Time> times;
  detector.process.world.for_each_thread([&times](guest::Thread& each) {
    if (const ThreadState* other = state_of(each); other != nullptr && other != &this_thread)
      times.push_back(other->time);
  });
  for (const Time time : times) detector.clocks.acquire_from(this_thread, time);
  acquire_event(this_thread, address_of_channel(Channel::kEndedThreads));
  detector.clocks.tick(this_thread);
}

bool enter_exit(LeafCall leaf, WrappedCall& call) {
  const Detector& detector = *this_thread.detector;
  if (detector.has_main_left && detector.code.is_c_library(call.return_address)) follow_all_threads(leaf);
  acquire_event(this_thread, address_of_channel(Channel::kExitHandlers));
  return false;
}

// Some C libraries make the system call several frames further in.
bool enter_transfer(LeafCall /*leaf*/, WrappedCall& call) {
  const Detector& detector = *this_thread.detector;
  if (!detector.is_threaded || detector.code.is_c_library(call.return_address)) return false;
  ++this_thread.transfer_depth;
  return true;
}
void abandon_transfer(guest::Thread& /*thread*/, const WrappedCall& /*call*/) {
  --this_thread.transfer_depth;
}
void leave_transfer(LeafCall leaf, const WrappedCall& call) { abandon_transfer(leaf.thread, call); }

constexpr toolkit::Wrapper kLocks{enter_lock, leave_lock}, kUnlocks{enter_unlock},
    kMakesLock{enter_lock_init}, kDestroysLock{enter_lock_destroy}, kWaits{enter_wait, leave_wait, end_wait},
    kSignals{enter_signal}, kReleases{enter_release}, kAcquiresIfZero{nullptr, leave_acquire_if_zero},
    kTransfers{enter_transfer, leave_transfer, abandon_transfer};
constexpr unsigned kShared = LockUse::kShared, kTried = LockUse::kTried, kLenient = LockUse::kLenient;

constexpr LibraryFunction kLibraryFunctions[] = {
    {"pthread_mutex_lock", kLocks, kOpaque},
    {"pthread_mutex_trylock", kLocks, kOpaque | kTried},
    {"pthread_mutex_timedlock", kLocks, kOpaque | kTried},
    {"pthread_mutex_clocklock", kLocks, kOpaque | kTried},
    {"pthread_mutex_unlock", kUnlocks},
    {"pthread_mutex_init", kMakesLock},
    {"pthread_mutex_destroy", kDestroysLock},
    {"mtx_lock", kLocks, kOpaque | kC11},
    {"mtx_trylock", kLocks, kOpaque | kC11 | kTried},
    {"mtx_timedlock", kLocks, kOpaque | kC11 | kTried},
    {"mtx_init", kMakesLock},
    {"pthread_spin_lock", kLocks, kOpaque},
    {"pthread_spin_trylock", kLocks, kOpaque | kTried},
    // glibc has one function for both.
    {"pthread_spin_unlock", kUnlocks, kLenient},
    {"pthread_spin_init", kUnlocks, kLenient},
    {"pthread_spin_destroy", kDestroysLock},
    {"pthread_rwlock_wrlock", kLocks, kOpaque},
    {"pthread_rwlock_trywrlock", kLocks, kOpaque | kTried},
    {"pthread_rwlock_timedwrlock", kLocks, kOpaque | kTried},
    {"pthread_rwlock_clockwrlock", kLocks, kOpaque | kTried},
    {"pthread_rwlock_rdlock", kLocks, kOpaque | kShared},
    {"pthread_rwlock_tryrdlock", kLocks, kOpaque | kShared | kTried},
    {"pthread_rwlock_timedrdlock", kLocks, kOpaque | kShared | kTried},
    {"pthread_rwlock_clockrdlock", kLocks, kOpaque | kShared | kTried},
    {"pthread_rwlock_unlock", kUnlocks},
    {"pthread_rwlock_init", kMakesLock},
    {"pthread_rwlock_destroy", kDestroysLock},
    {"pthread_cond_wait", kWaits, kOpaque},
    {"pthread_cond_timedwait", kWaits, kOpaque},
    {"pthread_cond_clockwait", kWaits, kOpaque},
    {"pthread_cond_signal", kSignals},
    {"pthread_cond_broadcast", kSignals},
    {"sem_init", {enter_object_init<SyncObject::Kind::kEvent>}},
    {"sem_post", kReleases},
    {"sem_wait", kAcquiresIfZero},
    {"sem_trywait", kAcquiresIfZero},
    {"sem_timedwait", kAcquiresIfZero},
    {"sem_clockwait", kAcquiresIfZero},
    {"sem_getvalue", kAcquiresIfZero},
    {"flockfile", {nullptr, leave_acquire}},
    {"ftrylockfile", kAcquiresIfZero},
    {"funlockfile", kReleases},
    {"pthread_barrier_init", {enter_barrier_init, report_failure}},
    {"pthread_barrier_wait", {enter_barrier_wait, leave_barrier_wait}},
    {"pthread_once", {enter_once_call, leave_once_call, abandon_once_call}},
    {"pthread_exit", {enter_thread_exit}},
    {"cxa_guard_release", {enter_guard_release}, kAnywhere},
    {"cxa_atexit", {enter_exit_registration}},
    {"on_exit", {enter_exit_registration}},
    {"exit", {enter_exit}},
    {"read", kTransfers},
    {"readv", kTransfers},
    {"pread", kTransfers},
    {"pread64", kTransfers},
    {"recv", kTransfers},
    {"recvfrom", kTransfers},
    {"recvmsg", kTransfers},
    {"write", kTransfers},
    {"writev", kTransfers},
    {"pwrite", kTransfers},
    {"pwrite64", kTransfers},
    {"send", kTransfers},
    {"sendto", kTransfers},
    {"sendmsg", kTransfers},
};

// The rows, each with a wrapper that leads back to it.
struct LinkedFunctions {
  LinkedFunctions() {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      rows[index] = kLibraryFunctions[index];
      rows[index].wrapper.data = &rows[index];
      by_name.emplace(rows[index].name, &rows[index]);
    }
  }
  std::array<LibraryFunction, std::size(kLibraryFunctions)> rows;
  std::unordered_map<std::string_view, const LibraryFunction*> by_name;
};
const LinkedFunctions* linked_functions = nullptr;

bool is_own_wrapper(const WrappedCall& call) {
  return Range::sized(address_of(&linked_functions->rows), sizeof linked_functions->rows)
      .contains(address_of(call.wrapper));
}

}  // namespace

void wrap_library_calls(Detector& detector, const guest::Module& module, const debuginfo::ElfImage& image) {
  [[maybe_unused]] static const auto* const once = linked_functions = new LinkedFunctions;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.kind != debuginfo::SymbolKind::kFunction) return;
    const Address address = symbol.value + module.bias;
    const bool is_in_c_library = detector.code.is_c_library(address);
    if (!is_in_c_library && !symbol.name.starts_with("__cxa")) return;
    std::string_view name = symbol.unversioned_name();
    if (name == "_exit") return;
    name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
    const auto found = linked_functions->by_name.find(name);
    if (found == linked_functions->by_name.end()) return;
    const LibraryFunction& function = *found->second;
    if (!is_in_c_library && (function.traits & kAnywhere) == 0) return;
    if (function.wrapper.on_entry != enter_signal || detector.settings.checks_signallers)
      detector.wrappers.wrap(address, function.wrapper);
  });
}

std::optional<Wait> awaited_lock(ThreadState& thread) {
  const auto calls = toolkit::FunctionWrappers::pending();
  if (calls.empty() || calls.back().wrapper->on_return != leave_lock) return std::nullopt;
  const WrappedCall& call = calls.back();
  const LockUse use = lock_use(call);
  if (use.has(LockUse::kTried) || is_librarys_lock(use.address)) return std::nullopt;
  const auto frames = thread.thread->calls.frames();
  const auto frame = std::ranges::find(frames, call.sp, &guest::Frame::sp);
  if (frame == frames.end()) return std::nullopt;
  thread.detector->contexts.capture(*thread.thread);
  return Wait{.at = {call.function, static_cast<toolkit::StackId>(frame->tool_data)},
              .lock = use.address,
              .is_exclusive = !use.has(LockUse::kShared)};
}

}  // namespace mylna::helgrind
