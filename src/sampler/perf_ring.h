#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sampler/descriptor.h"

namespace mylna::sampler {

// Leaves errno set if it fails.
Descriptor open_perf_event(perf_event_attr attributes, pid_t thread, int cpu);

// The buffer into which the kernel writes the records of one CPU. It belongs to an event on the sampler
// itself, so it outlives any thread of the program.
class PerfRing {
 public:
  // `size` is a power of two. Gives null, and leaves errno set, if the kernel refuses.
  static std::unique_ptr<PerfRing> open(int cpu, std::size_t size);
  ~PerfRing();

  int cpu() const { return cpu_; }
  int descriptor() const { return owner_.get(); }

  // The oldest record, or nothing. It is valid until pop().
  std::span<const std::uint8_t> front();
  void pop();

 private:
  PerfRing() = default;

  int cpu_ = 0;
  Descriptor owner_;
  perf_event_mmap_page* control_ = nullptr;
  std::span<const std::uint8_t> data_;
  std::span<const std::uint8_t> front_;
  std::vector<std::uint8_t> joined_;  // a record that wraps around the end
};

}  // namespace mylna::sampler
