#include "syscalls/io_uring/ring.h"

#include <algorithm>
#include <cstring>

#include "syscalls/argument.h"
#include "syscalls/io_uring/abi.h"

namespace mylna::syscalls::io_uring {
namespace {

template <class T>
std::optional<T> load_shared(Observer& observer, Address address) {
  T value;
  if (!observer.copy_in(&value, address, sizeof value)) return std::nullopt;
  return value;
}

// The last field of both offset structs, which older headers call resv2.
template <class Offsets>
Address user_address(const Offsets& offsets) {
  Address address = 0;
  std::memcpy(&address, reinterpret_cast<const char*>(&offsets + 1) - sizeof address, sizeof address);
  return address;
}

}  // namespace

Ring::Ring(const io_uring_params& parameters) : parameters_(parameters) {
  if ((parameters.flags & kSetupNoMmap) != 0) {
    entries_ = user_address(parameters.sq_off);
    submissions_ = completions_ = user_address(parameters.cq_off);
  }
}

void Ring::mapped(std::uint64_t offset, Address address) {
  if (offset == IORING_OFF_SQ_RING) {
    submissions_ = address;
    if ((parameters_.features & IORING_FEAT_SINGLE_MMAP) != 0 && completions_ == 0) completions_ = address;
  } else if (offset == IORING_OFF_CQ_RING) {
    completions_ = address;
  } else if (offset == IORING_OFF_SQES) {
    entries_ = address;
  } else if ((offset & kBufferRingOffset) != 0) {
    const auto found = buffer_rings_.find((offset & ~kBufferRingOffset) >> kBufferRingGroupShift);
    if (found != buffer_rings_.end()) found->second.address = address;
  }
}

void Ring::unmapped(Range range) {
  for (Address* area : {&submissions_, &completions_, &entries_}) {
    if (range.contains(*area)) *area = 0;
  }
}

void Ring::add_buffer_ring(std::uint16_t group, Address address, std::uint32_t size) {
  buffer_rings_[group] = {address, size};
}

void Ring::submit(std::uint32_t count, Observer& observer) {
  if (!is_mapped() || has_polling_thread()) return;
  const auto head = load_shared<std::uint32_t>(observer, submissions_ + parameters_.sq_off.head);
  const auto tail = load_shared<std::uint32_t>(observer, submissions_ + parameters_.sq_off.tail);
  if (head && tail)
    record_until(*head + std::min({count, *tail - *head, parameters_.sq_entries}), true, observer);
}

// Entries that an earlier call offered, and the kernel left, are already recorded.
void Ring::record_until(std::uint32_t end, bool check, Observer& observer) {
  if (static_cast<std::int32_t>(end - next_submission_) <= 0) return;
  if (end - next_submission_ > parameters_.sq_entries) next_submission_ = end - parameters_.sq_entries;
  const std::uint64_t stride =
      sizeof(io_uring_sqe) * ((parameters_.flags & IORING_SETUP_SQE128) != 0 ? 2 : 1);
  for (; next_submission_ != end; ++next_submission_) {
    std::uint32_t index = next_submission_ & (parameters_.sq_entries - 1);
    if ((parameters_.flags & kSetupNoIndexArray) == 0) {
      const Address slot = submissions_ + parameters_.sq_off.array + index * sizeof index;
      index = load_shared<std::uint32_t>(observer, slot).value_or(parameters_.sq_entries);
    }
    io_uring_sqe entry = {};
    if (index >= parameters_.sq_entries || !observer.copy_in(&entry, entries_ + index * stride, sizeof entry))
      continue;
    const std::uint64_t key = entry.user_data;
    in_flight_.emplace(key, Operation(entry, check, observer));
    unsettled_.push_back(key);
  }
}

bool Ring::collect(Observer& observer) {
  if (!is_mapped()) return false;
  // Read first, so that every completion below it has its entry recorded.
  const auto end = load_shared<std::uint32_t>(observer, completions_ + parameters_.cq_off.tail);
  if (!end) return false;
  if (has_polling_thread()) {
    const auto tail = load_shared<std::uint32_t>(observer, submissions_ + parameters_.sq_off.tail);
    if (tail) record_until(*tail, false, observer);
  }
  bool found = *end != next_completion_;
  if (*end - next_completion_ > parameters_.cq_entries) next_completion_ = *end - parameters_.cq_entries;
  const std::uint64_t stride = sizeof(io_uring_cqe) * ((parameters_.flags & IORING_SETUP_CQE32) != 0 ? 2 : 1);
  for (; next_completion_ != *end; ++next_completion_) {
    const std::uint32_t index = next_completion_ & (parameters_.cq_entries - 1);
    io_uring_cqe completion = {};
    if (observer.copy_in(&completion, completions_ + parameters_.cq_off.cqes + index * stride,
                         sizeof completion)) {
      complete(completion, observer);
    }
  }
  if (has_polling_thread()) {
    found = found || !unsettled_.empty();
    settle(observer);
  }
  return found;
}

void Ring::complete(const io_uring_cqe& completion, Observer& observer) {
  const auto [first, last] = in_flight_.equal_range(completion.user_data);
  if (first == last) return;
  if (std::next(first) == last && !first->second.is_ambiguous()) {
    first->second.complete(completion.res, observer);
  } else {
    // Operations with the same user_data cannot be told apart.
    for (auto same = first; same != last && !std::prev(last)->second.is_ambiguous(); ++same) {
      same->second.settle(observer);
      same->second.set_ambiguous();
    }
  }
  if ((completion.flags & IORING_CQE_F_BUFFER) != 0 && completion.res > 0) {
    mark_selected_buffer(first->second.buffer_group(), completion, observer);
  }
  if ((completion.flags & IORING_CQE_F_MORE) == 0) in_flight_.erase(first);
}

// The program adds to a buffer ring with no system call, so the buffer is looked up by its id.
void Ring::mark_selected_buffer(std::uint16_t group, const io_uring_cqe& completion, Observer& observer) {
  const auto found = buffer_rings_.find(group);
  if (found == buffer_rings_.end() || found->second.address == 0) return;
  const BufferRing& ring = found->second;
  const std::uint32_t id = completion.flags >> IORING_CQE_BUFFER_SHIFT;
  // Most programs first add buffer i in slot i.
  for (std::uint32_t i = 0; i < ring.size; ++i) {
    const Address slot = ring.address + ((id + i) % ring.size) * sizeof(io_uring_buf);
    const auto buffer = load_shared<io_uring_buf>(observer, slot);
    if (!buffer) return;
    if (buffer->bid != id || buffer->len == 0) continue;
    const Range filled = saturated_range(buffer->addr, std::min<std::uint32_t>(completion.res, buffer->len));
    if (!filled.empty()) observer.wrote(filled);
    return;
  }
}

void Ring::settle(Observer& observer) {
  std::sort(unsettled_.begin(), unsettled_.end());
  unsettled_.erase(std::unique(unsettled_.begin(), unsettled_.end()), unsettled_.end());
  for (const std::uint64_t key : unsettled_) {
    for (auto [at, last] = in_flight_.equal_range(key); at != last;) {
      at->second.settle(observer);
      at = at->second.skips_completion() ? in_flight_.erase(at) : std::next(at);
    }
  }
  unsettled_.clear();
}

}  // namespace mylna::syscalls::io_uring
