#pragma once

// What each x86-64 system call reads, writes, opens and closes. Everything here is thread-safe.

#include <array>
#include <cstdint>
#include <string_view>

#include "syscalls/observer.h"

namespace mylna::syscalls {

struct Call {
  std::uint64_t number = 0;
  std::array<std::uint64_t, 6> args = {};
};

bool is_known(std::uint64_t number);
// Empty for an unknown call.
std::string_view name_of(std::uint64_t number);
// Bit i is set if args[i] is a descriptor that has to be open. That leaves out AT_FDCWD, a -1 that means
// "none", the descriptor that dup2 and dup3 replace, and the bounds of close_range.
unsigned descriptor_arguments(const Call& call);

// One execution of a call. An unknown call has no effects.
//
//   Effects effects(call);
//   effects.before(observer);
//   const std::int64_t result = perform(call);
//   effects.after(result, observer);
//
// Emulated calls go the same way: io_uring's rings are found through mmap and munmap. `after` may be left
// out when a call does not return or will be restarted.
class Effects {
 public:
  explicit Effects(const Call& call) : call_(call) {}

  void before(Observer& observer);
  // `result` is the kernel's: -errno for a failure.
  void after(std::int64_t result, Observer& observer);

  // Lengths that the kernel overwrites, kept from before the call.
  using Saved = std::array<std::uint64_t, 10>;

 private:
  Call call_;
  Saved saved_ = {};
};

// A program may take the completions of asynchronous I/O from a ring without any system call. Call this
// before reporting an uninitialised value: it reports what they wrote, and returns whether there were any. It
// costs one load when no operation is in flight.
bool collect_completions(Observer& observer);

// Call these around fork, the second in both processes, so that the child inherits no held lock.
void lock_for_fork();
void unlock_after_fork();

}  // namespace mylna::syscalls
