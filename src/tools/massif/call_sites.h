#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "tool/process.h"
#include "toolkit/stacks/call_contexts.h"

namespace mylna::massif {

// One address of a stack, as the options see it.
struct CallSite {
  std::vector<std::string> labels;  // the innermost inlined function first
  std::size_t allocators = 0;       // how many of them belong to an allocator, if nothing else is above
  bool ignored = false;             // by --ignore-fn, likewise
  bool named = false;
  bool outermost = false;  // main, or the C library's start-up code

  bool is_allocator() const { return allocators == labels.size(); }
};

// Names the addresses of stacks, and applies --alloc-fn and --ignore-fn to them. Thread-safe.
class CallSites {
 public:
  CallSites(tool::Process& process, const toolkit::CallContexts& contexts);

  // How many frames to record, so that --depth are left when the allocators are gone.
  static unsigned frames_to_record(const options::MassifOptions& options);

  bool is_ignored(toolkit::StackId stack) { return verdicts_ != nullptr && look_up_verdict(stack); }
  // Asking for many at once is much faster than at() for each.
  void resolve(std::vector<Address> pcs);
  const CallSite& at(Address pc);
  // The stack without the allocators on its top.
  toolkit::StackId past_allocators(toolkit::StackId stack);

 private:
  enum class Verdict : std::uint8_t { kUnknown, kCounted, kIgnored };

  bool look_up_verdict(toolkit::StackId stack);
  CallSite describe(std::span<const debuginfo::Frame> frames) const;

  tool::Process& process_;
  const toolkit::CallContexts& contexts_;
  std::atomic<Verdict>* verdicts_ = nullptr;  // by stack, if there is an --ignore-fn
  std::recursive_mutex mutex_;
  std::unordered_map<Address, CallSite> known_;
};

}  // namespace mylna::massif
