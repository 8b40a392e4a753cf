#include "syscalls/io_uring/buffer_ring.h"

#include <algorithm>

#include "syscalls/argument.h"
#include "syscalls/io_uring/abi.h"

namespace mylna::syscalls::io_uring {

void BufferRing::follow(Observer& observer) {
  // The first slot's spare field is the ring's tail.
  std::uint16_t tail = 0;
  if (address_ == 0 || !observer.copy_in(&tail, address_ + offsetof(io_uring_buf, resv), sizeof tail)) return;
  if (static_cast<std::uint16_t>(tail - next_slot_) > size_) next_slot_ = tail - size_;
  for (; next_slot_ != tail; ++next_slot_) {
    io_uring_buf slot = {};
    if (observer.copy_in(&slot, address_ + (next_slot_ & (size_ - 1)) * sizeof slot, sizeof slot))
      offers_.push_back({saturated_range(slot.addr, slot.len), slot.bid});
  }
  // The kernel has taken all but the last ringful, though their completions may still be to come.
  while (offers_.size() > 2 * std::size_t{size_}) offers_.pop_front();
}

void BufferRing::complete(const io_uring_cqe& completion, const Operation& operation, Observer& observer) {
  auto offer = std::ranges::find(offers_, completion.flags >> IORING_CQE_BUFFER_SHIFT, &Offer::id);
  for (std::uint64_t left = std::max(completion.res, 0); offer != offers_.end();) {
    const Range used = Range::sized(offer->rest.start, std::min(left, offer->rest.size()));
    if (operation.receives_into_selected_buffer() && !offer->settled && !used.empty()) observer.wrote(used);
    left = operation.is_bundle() ? left - used.size() : 0;
    offer->rest.start = used.end;
    if (left == 0 && (completion.flags & kCompletionKeepsBuffer) != 0 && !offer->rest.empty()) return;
    offer = offers_.erase(offer);
    if (left == 0) return;
  }
}

void BufferRing::settle(Observer& observer) {
  for (auto offer = offers_.rbegin(); offer != offers_.rend() && !offer->settled; ++offer) {
    offer->settled = true;
    if (!offer->rest.empty()) observer.wrote(offer->rest);
  }
}

}  // namespace mylna::syscalls::io_uring
