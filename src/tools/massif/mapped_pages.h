#pragma once

#include <map>
#include <mutex>

#include "tools/massif/profiler.h"

namespace mylna::massif {

// For --pages-as-heap: every mapped page is a block. Thread-safe.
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
