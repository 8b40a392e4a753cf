#pragma once

#include <mutex>
#include <unordered_map>

#include "tools/massif/profiler.h"

namespace mylna::massif {

// The blocks of a program's own allocator, which it announces by client requests. Thread-safe.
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

}  // namespace mylna::massif
