#pragma once

#include <array>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "ir/region.h"
#include "tool/process.h"

// Hooks at the entry and the return of the program's functions. The function itself runs as it is, with the
// return address that it was given, so unwinders and debuggers see nothing.
namespace mylna::toolkit {

struct Wrapper;

struct WrappedCall {
  const Wrapper* wrapper;
  Address function;
  Address sp;  // where the return address lies
  Address return_address;
  std::array<std::uint64_t, 6> arguments;  // the integer registers at the entry
  std::uint64_t note;                      // for on_entry to set
};

// Each call for which on_entry gives true ends in exactly one of the other two, unless the process ends first
// or its coroutine is never resumed. Any hook may be null; without on_entry every call is followed.
struct Wrapper {
  bool (*on_entry)(tool::LeafCall, WrappedCall&) = nullptr;
  // The thread stands before the `ret`, with the result in its registers.
  void (*on_return)(tool::LeafCall, const WrappedCall&) = nullptr;
  // After longjmp, an exception, cancellation or the thread's end. It may use libraries.
  void (*on_abandoned)(guest::Thread&, const WrappedCall&) = nullptr;
  const void* data = nullptr;
};

// A tool forwards its events of the same names. Thread-safe.
class FunctionWrappers {
 public:
  explicit FunctionWrappers(tool::Process& process) : process_(process) {}

  // The wrapper must last. False if the address has one already. A function that is intercepted, as malloc
  // may be, does not run and so is not wrapped.
  bool wrap(Address function, const Wrapper& wrapper);
  // The running thread's calls that are being followed, the outermost first.
  static std::span<const WrappedCall> pending();
  // For a thread that will return from none of them, though it has not left them yet.
  static void abandon_all(guest::Thread& thread);

  // Before the tool's own operations. It adds a comparison to each return.
  void instrument(ir::Region& region);
  void on_module_unloaded(const guest::Module& module);
  static void on_frames_left(guest::Thread& thread, std::span<const guest::Frame> frames);
  void on_frames_parked(guest::Thread& thread, std::span<const guest::Frame> frames);
  void on_frames_resumed(guest::Thread& thread, std::span<const guest::Frame> frames);
  static void on_thread_returned(guest::Thread& thread);
  static void on_thread_exit(guest::Thread& thread);

 private:
  tool::Process& process_;
  std::mutex mutex_;
  std::map<Address, const Wrapper*> wrappers_;
  std::map<Address, std::vector<WrappedCall>> parked_;  // by the sp of their stack's outermost frame
};

}  // namespace mylna::toolkit
