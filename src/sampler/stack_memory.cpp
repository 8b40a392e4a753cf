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

void StackMemory::set_frame_chain(Address frame_pointer, std::span<const Address> return_addresses) {
  for (; !return_addresses.empty() && word_at(frame_pointer + sizeof(Address));
       return_addresses = return_addresses.subspan(1))
    frame_pointer = word_at(frame_pointer).value_or(0);
  first_frame_past_copy_ = frame_pointer;
  chain_ = return_addresses;
  ran_out_ = false;
}

void touch_pages(pid_t thread, Range range) {
  std::vector<std::uint8_t> bytes(range.size());
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{pointer_to(range.start), bytes.size()};
  process_vm_readv(thread, &local, 1, &remote, 1, 0);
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
