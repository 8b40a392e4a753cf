#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/address.h"

namespace mylna::sampler {

// What the unwinder may read: the copy of a stack that came with a sample, or a waiting thread's memory.
class StackMemory {
 public:
  StackMemory(Address start, std::span<const std::uint8_t> copy) : start_(start), bytes_(copy) {}
  explicit StackMemory(pid_t live_thread) : live_thread_(live_thread) {}

  std::optional<std::uint64_t> word_at(Address address);
  // Whether a read failed because it lay past the end of the copy.
  bool ran_out() const { return ran_out_; }

 private:
  void fetch(Address address);

  pid_t live_thread_ = 0;
  Address start_ = 0;
  std::span<const std::uint8_t> bytes_;
  std::vector<std::uint8_t> fetched_;
  bool ran_out_ = false;
};

}  // namespace mylna::sampler
