#pragma once

#include <atomic>
#include <map>
#include <string>

#include "tool/process.h"
#include "toolkit/stacks/call_contexts.h"

namespace mylna::toolkit {

// What --xtree-memory writes: by call stack, the live blocks and, with "full", all that was allocated and
// freed.
class MemoryTree {
 public:
  struct Amount {
    std::int64_t bytes = 0, blocks = 0;
  };
  static Amount block(std::uint64_t size) { return {static_cast<std::int64_t>(size), 1}; }

  MemoryTree(const tool::Process& process, const CallContexts& contexts);

  bool is_full() const { return history_ != nullptr; }
  // Thread-safe, and they use no library.
  void note_allocation(StackId at, Amount amount) {
    if (is_full()) [[unlikely]]
      add(history_[at].allocated, amount);
  }
  void note_free(StackId at, Amount amount) {
    if (is_full()) [[unlikely]]
      add(history_[at].freed, amount);
  }

  // With the world stopped. Returns a line that says where the file is, or why it is not.
  std::string write(const std::map<StackId, Amount>& live, const options::FilePattern& file) const;

 private:
  struct History {
    Amount allocated, freed;
  };

  static void add(Amount& sum, Amount more) {
    std::atomic_ref(sum.bytes).fetch_add(more.bytes, std::memory_order_relaxed);
    std::atomic_ref(sum.blocks).fetch_add(more.blocks, std::memory_order_relaxed);
  }

  History* history_ = nullptr;  // by stack
  const tool::Process& process_;
  const CallContexts& contexts_;
};

}  // namespace mylna::toolkit
