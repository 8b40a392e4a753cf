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

Ring::Ring(const io_uring_params& parameters) : parameters_(parameters) { adopt_own_memory(); }

void Ring::adopt_own_memory() {
  entries_ = has(kSetupNoMmap) ? user_address(parameters_.sq_off) : 0;
  submissions_ = completions_ = has(kSetupNoMmap) ? user_address(parameters_.cq_off) : 0;
}

void Ring::resize(const io_uring_params& parameters) {
  parameters_.sq_entries = parameters.sq_entries;
  parameters_.cq_entries = parameters.cq_entries;
  parameters_.sq_off = parameters.sq_off;
  parameters_.cq_off = parameters.cq_off;
  // Some kernels leave this one out.
  constexpr std::uint64_t kCacheLine = 64;
  if (parameters_.sq_off.array == 0)
    parameters_.sq_off.array =
        align_up(parameters_.cq_off.cqes + parameters_.cq_entries * completion_size(), kCacheLine);
  adopt_own_memory();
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
    if (found != buffer_rings_.end()) found->second.mapped(address);
  }
}

void Ring::unmapped(Range range) {
  for (Address* area : {&submissions_, &completions_, &entries_}) {
    if (range.contains(*area)) *area = 0;
  }
}

void Ring::add_buffer_ring(std::uint16_t group, Address address, std::uint32_t size) {
  buffer_rings_.insert_or_assign(group, BufferRing(address, size));
}

void Ring::submit(std::uint32_t count, Observer& observer) {
  if (!is_mapped() || has_polling_thread()) return;
  // An incremental ring's slots change as the kernel uses them.
  for (auto& [group, buffers] : buffer_rings_) buffers.follow(observer);
  if (has(kSetupRewind)) {
    next_submission_ = 0;
    return record_until(std::min(count, parameters_.sq_entries), true, observer);
  }
  const auto head = load_shared<std::uint32_t>(observer, submissions_ + parameters_.sq_off.head);
  const auto tail = load_shared<std::uint32_t>(observer, submissions_ + parameters_.sq_off.tail);
  if (head && tail)
    record_until(*head + std::min({count, *tail - *head, parameters_.sq_entries}), true, observer);
}

std::optional<io_uring_sqe> Ring::load_entry(std::uint32_t position, Observer& observer) const {
  std::uint32_t index = position & (parameters_.sq_entries - 1);
  if (!has(kSetupNoIndexArray)) {
    const Address slot = submissions_ + parameters_.sq_off.array + index * sizeof index;
    index = load_shared<std::uint32_t>(observer, slot).value_or(parameters_.sq_entries);
  }
  if (index >= parameters_.sq_entries) return std::nullopt;
  return load_shared<io_uring_sqe>(
      observer, entries_ + index * sizeof(io_uring_sqe) * (has(IORING_SETUP_SQE128) ? 2 : 1));
}

void Ring::count_receiver(const Operation& operation, int change) {
  if (operation.receives_into_selected_buffer() && (receivers_[operation.buffer_group()] += change) == 0)
    receivers_.erase(operation.buffer_group());
}

// Entries that an earlier call offered, and the kernel left, are already recorded.
void Ring::record_until(std::uint32_t end, bool check, Observer& observer) {
  if (static_cast<std::int32_t>(end - next_submission_) <= 0) return;
  if (end - next_submission_ > parameters_.sq_entries) next_submission_ = end - parameters_.sq_entries;
  RangeSet filled;  // by the entries that the next one waits for
  bool drained = false;
  for (; next_submission_ != end; ++next_submission_) {
    const auto entry = load_entry(next_submission_, observer);
    if (!entry) continue;
    const bool is_wide = entry->opcode == kOpWideNop || entry->opcode == kOpWideCommand;
    if (is_wide && has(kSetupMixedEntries) && next_submission_ + 1 != end) ++next_submission_;
    if ((entry->flags & IOSQE_IO_DRAIN) != 0) {
      for (auto& [key, operation] : in_flight_) {
        for (const Range output : operation.outputs()) filled.add(output);
      }
    }
    const std::uint64_t key = entry->user_data;
    const Operation& operation =
        in_flight_.emplace(key, Operation(*entry, {check, has(IORING_SETUP_SQE128), filled}, observer))
            ->second;
    unsettled_.push_back(key);
    count_receiver(operation, 1);
    // Nothing overtakes a drained entry.
    drained |= (entry->flags & IOSQE_IO_DRAIN) != 0;
    if (drained || (entry->flags & (IOSQE_IO_LINK | IOSQE_IO_HARDLINK)) != 0) {
      for (const Range output : operation.outputs()) filled.add(output);
    } else {
      filled.remove({0, ~Address{0}});
    }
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
  for (auto& [group, buffers] : buffer_rings_) buffers.follow(observer);
  if (*end - next_completion_ > parameters_.cq_entries) next_completion_ = *end - parameters_.cq_entries;
  for (; next_completion_ != *end; ++next_completion_) {
    const std::uint32_t index = next_completion_ & (parameters_.cq_entries - 1);
    io_uring_cqe completion = {};
    if (!observer.copy_in(&completion, completions_ + parameters_.cq_off.cqes + index * completion_size(),
                          sizeof completion))
      continue;
    const bool is_mixed = has(kSetupMixedCompletions);
    if (is_mixed && (completion.flags & kCompletionIsWide) != 0 && next_completion_ + 1 != *end)
      ++next_completion_;
    if (!is_mixed || (completion.flags & kCompletionIsFiller) == 0) complete(completion, observer);
  }
  if (has_polling_thread()) {
    found = found || !unsettled_.empty();
    settle(observer);
  }
  if (!has(IORING_SETUP_DEFER_TASKRUN) && unsettled_.empty()) settle_offers(observer);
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
  if ((completion.flags & IORING_CQE_F_BUFFER) != 0) {
    const auto chooser =
        std::find_if(first, last, [](const auto& each) { return each.second.selects_buffer(); });
    const auto buffers =
        chooser == last ? buffer_rings_.end() : buffer_rings_.find(chooser->second.buffer_group());
    if (buffers != buffer_rings_.end()) buffers->second.complete(completion, chooser->second, observer);
  }
  if ((completion.flags & IORING_CQE_F_MORE) != 0) return;
  // Of several, one that agrees in having selected a buffer.
  const bool selected = (completion.flags & IORING_CQE_F_BUFFER) != 0;
  auto done =
      std::find_if(first, last, [&](const auto& each) { return each.second.selects_buffer() == selected; });
  if (done == last) done = first;
  count_receiver(done->second, -1);
  in_flight_.erase(done);
}

void Ring::settle_offers(Observer& observer) {
  for (const auto& [group, count] : receivers_) {
    if (const auto buffers = buffer_rings_.find(group); buffers != buffer_rings_.end())
      buffers->second.settle(observer);
  }
}

void Ring::settle(Observer& observer) {
  // Such a ring posts completions only inside io_uring_enter, so each is seen before the program sees it.
  const bool is_deferred = has(IORING_SETUP_DEFER_TASKRUN);
  std::sort(unsettled_.begin(), unsettled_.end());
  unsettled_.erase(std::unique(unsettled_.begin(), unsettled_.end()), unsettled_.end());
  for (const std::uint64_t key : unsettled_) {
    for (auto [at, last] = in_flight_.equal_range(key); at != last;) {
      if (!is_deferred || !at->second.can_wait_for_completion()) at->second.settle(observer);
      if (at->second.skips_completion()) count_receiver(at->second, -1);
      at = at->second.skips_completion() ? in_flight_.erase(at) : std::next(at);
    }
  }
  unsettled_.clear();
  if (!is_deferred) settle_offers(observer);
}

}  // namespace mylna::syscalls::io_uring
