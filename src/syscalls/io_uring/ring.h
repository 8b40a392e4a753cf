#pragma once

#include <linux/io_uring.h>

#include <map>

#include "syscalls/io_uring/operation.h"

namespace mylna::syscalls::io_uring {

// Follows the queues that one ring shares with the kernel, with cursors of its own.
class Ring {
 public:
  explicit Ring(const io_uring_params& parameters);

  void mapped(std::uint64_t offset, Address address);
  void unmapped(Range range);
  bool is_mapped() const { return submissions_ != 0 && completions_ != 0 && entries_ != 0; }
  // `address` is 0 if the kernel makes the ring, and the program maps it later.
  void add_buffer_ring(std::uint16_t group, Address address, std::uint32_t size);
  void remove_buffer_ring(std::uint16_t group) { buffer_rings_.erase(group); }

  // Checks and records the next `count` entries that the kernel will take.
  void submit(std::uint32_t count, Observer& observer);
  // Returns whether it found anything new.
  bool collect(Observer& observer);
  void settle(Observer& observer);
  // Whether the kernel can post a completion, or take an entry, with no further call.
  bool is_busy() const { return is_mapped() && (!in_flight_.empty() || has_polling_thread()); }

 private:
  struct BufferRing {
    Address address;
    std::uint32_t size;
  };

  bool has_polling_thread() const { return (parameters_.flags & IORING_SETUP_SQPOLL) != 0; }
  void record_until(std::uint32_t end, bool check, Observer& observer);
  void complete(const io_uring_cqe& completion, Observer& observer);
  void mark_selected_buffer(std::uint16_t group, const io_uring_cqe& completion, Observer& observer);

  io_uring_params parameters_;
  Address submissions_ = 0;
  Address completions_ = 0;
  Address entries_ = 0;
  std::uint32_t next_submission_ = 0;
  std::uint32_t next_completion_ = 0;
  std::multimap<std::uint64_t, Operation> in_flight_;  // by user_data
  std::vector<std::uint64_t> unsettled_;
  std::map<std::uint16_t, BufferRing> buffer_rings_;
};

}  // namespace mylna::syscalls::io_uring
