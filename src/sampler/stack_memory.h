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
  // What the kernel found by following frame pointers from `frame_pointer`, the innermost first.
  void set_frame_chain(Address frame_pointer, std::span<const Address> return_addresses);
  // Of that chain: the return addresses from the frame at `frame_pointer` on, if it is the first past the
  // copy.
  std::span<const Address> chain_from(Address frame_pointer) const {
    return frame_pointer == first_frame_past_copy_ ? chain_ : std::span<const Address>();
  }

 private:
  void fetch(Address address);

  pid_t live_thread_ = 0;
  Address start_ = 0;
  std::span<const std::uint8_t> bytes_;
  std::vector<std::uint8_t> fetched_;
  bool ran_out_ = false;
  Address first_frame_past_copy_ = 0;
  std::span<const Address> chain_;
};

// The kernel's copy of a stack ends at a page that was never touched, such as the unused end of a buffer.
// Reading the range maps the zero page there, so later copies go on.
void touch_pages(pid_t thread, Range range);

}  // namespace mylna::sampler
