#pragma once

#include "tools/helgrind/sync/objects.h"

// Synchronisation other than locks and atomic words. It saves the extended state itself where it needs to.
namespace mylna::helgrind {

// What came before a release happens before what follows a later acquisition at the same address.
void release_event(ThreadState& thread, Address address);
void acquire_event(ThreadState& thread, Address address);
void forget_object(ThreadState& thread, Address address, SyncObject::Kind kind);

// Order that passes through the kernel or the C library. Its events lie where no program has memory.
enum class Channel : Address {
  kSignals = 8,
  kExitHandlers = 16,
  kReadiness = 24,
  kSockets = 32,
  kOtherKernelObjects = 40,
  kEndedThreads = 48,
  kFirstFile = 64,
};
inline constexpr Address kFileChannels = 256;
constexpr Address address_of_channel(Channel channel) { return static_cast<Address>(channel); }

// 0 if the size is not known.
void start_barrier(ThreadState& thread, Address address, std::uint32_t size);
// Gives the round, which leave_barrier needs.
std::uint32_t enter_barrier(ThreadState& thread, Address address);
void leave_barrier(ThreadState& thread, Address address, std::uint32_t round);
// An annotation tells only of the arrival, so the thread leaves once it needs to. False if it was at none.
bool leave_annotated_barrier(ThreadState& thread);

// False if the routine has run already, and no leave_once is needed.
bool enter_once(ThreadState& thread, Address control);
void leave_once(ThreadState& thread, Address control, bool has_returned);

}  // namespace mylna::helgrind
