#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "tools/massif/profiler.h"

// Memory that does not come from our allocator. Both classes are thread-safe.
namespace mylna::massif {

// The blocks of a program's own allocator, which it announces by client requests.
class ClientBlocks {
 public:
  explicit ClientBlocks(Profiler& profiler) : profiler_(profiler) {}

  // False if the request is about something else.
  bool serve(guest::Thread& thread, const tool::ClientRequest& request);

 private:
  Profiler& profiler_;
  std::mutex mutex_;
  std::unordered_map<Address, Change::Part> blocks_;
};

// For --pages-as-heap: every mapped page is a block.
class MappedPages {
 public:
  explicit MappedPages(Profiler& profiler) : profiler_(profiler) {}

  void on_mapped(guest::Thread& thread, Range range);
  void on_unmapped(guest::Thread& thread, Range range);
  void on_kernel_enter(guest::Thread& thread);

 private:
  struct Region {
    Address end;
    StackId site;
  };

  void add(guest::Thread& thread, Range range, StackId site);
  void split_at(Address address);

  Profiler& profiler_;
  std::recursive_mutex mutex_;
  std::map<Address, Region> regions_;
  std::atomic<Address> main_stack_low_ = guest::kMainStackZone.end;
};

}  // namespace mylna::massif
