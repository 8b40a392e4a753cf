#pragma once

#include <map>
#include <unordered_map>

#include "base/range_set.h"
#include "report/context_key.h"
#include "tools/helgrind/memory/sites.h"
#include "tools/helgrind/sync/deadlocks.h"
#include "tools/helgrind/sync/locks.h"

namespace mylna::helgrind {

// Words the findings and submits them. Thread-safe; it uses libraries, and a debugger may stop the thread in
// it, so the caller holds no lock.
class Errors {
 public:
  explicit Errors(Detector& detector) : detector_(detector) {}

  void race(ThreadState& thread, Range range, Address granule, const Site& site, const Access& other);
  void lock_order(ThreadState& thread, std::span<const LockOrder::Nesting> cycle);
  void deadlock(ThreadState& thread, std::span<const Wait> cycle);
  void bad_unlock(ThreadState& thread, const LockUse& use, findings::Kind kind, toolkit::ThreadId owner);
  void misuse(ThreadState& thread, Address function, std::string what, Address lock);
  void failed_call(ThreadState& thread, Address function, std::string_view name, int error);
  void exit_with_locks(ThreadState& thread, std::span<const HeldLock> locks);

  // The program may say that races on some memory do not matter.
  void excuse(Range range);
  void check_again(Range range);
  bool excuses_any() const { return excuses_any_.load(std::memory_order_relaxed); }
  bool is_excused(Address address);

  // For the monitor.
  std::string access_history(Range range);

 private:
  // One of a race's two accesses.
  struct Side {
    const Site* site;
    toolkit::StackId context;
  };

  bool is_librarys_doing(Side side) const;
  std::uint64_t line_identity(Side side);
  std::uint64_t race_identity(Address address, Side one, Side other);
  std::optional<toolkit::ThreadId> owner_of_stack(Address address) const;

  report::Stack stack_at(CallPlace place) const;
  report::Thread identify(toolkit::ThreadId id) const;
  report::Report start_report(const ThreadState& thread, findings::Kind kind, Address pc) const;
  report::Note describe_access(const Access& access, std::string_view lead) const;
  void describe_memory(report::Report& report, const ThreadState& thread, Address address) const;
  void describe_lock(report::Report& report, const ThreadState& thread, Address lock) const;
  void describe_thread(report::Report& report, toolkit::ThreadId id) const;
  void submit(ThreadState& thread, report::Report& report,
              const std::optional<report::ContextKey>& key = {}) const;

  Detector& detector_;
  std::mutex mutex_;
  RangeSet excused_;
  std::atomic<bool> excuses_any_ = false;
  // Both give the identity of a race that has been met.
  std::unordered_map<std::uint64_t, std::uint64_t> races_by_lines_, races_by_place_;
  std::unordered_map<SiteId, std::uint64_t> lines_of_sites_;
};

}  // namespace mylna::helgrind
