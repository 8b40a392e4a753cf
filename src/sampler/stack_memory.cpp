#include "sampler/stack_memory.h"

#include <sys/uio.h>

#include <algorithm>
#include <cstring>

namespace mylna::sampler {

std::optional<std::uint64_t> StackMemory::word_at(Address address) {
  std::uint64_t word = 0;
  const auto at_hand = [&] {
    return bytes_.size() >= sizeof word && address - start_ <= bytes_.size() - sizeof word;
  };
  if (!at_hand() && live_thread_ != 0) fetch(address);
  if (!at_hand()) {
    ran_out_ = ran_out_ || (live_thread_ == 0 && address >= start_);
    return std::nullopt;
  }
  std::memcpy(&word, &bytes_[address - start_], sizeof word);
  return word;
}

void StackMemory::fetch(Address address) {
  fetched_.resize(2 * kPageSize);
  start_ = page_down(address);
  const iovec local{fetched_.data(), fetched_.size()};
  const iovec remote{pointer_to(start_), fetched_.size()};
  bytes_ = std::span(fetched_).first(
      std::max<ssize_t>(0, process_vm_readv(live_thread_, &local, 1, &remote, 1, 0)));
}

}  // namespace mylna::sampler
