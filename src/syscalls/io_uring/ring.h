#pragma once

#include <linux/io_uring.h>

#include <map>

#include "syscalls/io_uring/buffer_ring.h"
#include "syscalls/io_uring/operation.h"

namespace mylna::syscalls::io_uring {

// Follows the queues that one ring shares with the kernel, with cursors of its own.
class Ring {
 public:
  explicit Ring(const io_uring_params& parameters);

  // The queues keep their entries and cursors, in new memory.
  void resize(const io_uring_params& parameters);
  void mapped(std::uint64_t offset, Address address);
  void unmapped(Range range);
  bool is_mapped() const { return submissions_ != 0 && completions_ != 0 && entries_ != 0; }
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
  bool has(std::uint32_t flag) const { return (parameters_.flags & flag) != 0; }
  bool has_polling_thread() const { return has(IORING_SETUP_SQPOLL); }
  std::uint64_t completion_size() const { return sizeof(io_uring_cqe) * (has(IORING_SETUP_CQE32) ? 2 : 1); }
  void adopt_own_memory();
  std::optional<io_uring_sqe> load_entry(std::uint32_t position, Observer& observer) const;
  void record_until(std::uint32_t end, bool check, Observer& observer);
  void complete(const io_uring_cqe& completion, Observer& observer);
  void settle_offers(Observer& observer);
  void count_receiver(const Operation& operation, int change);

  io_uring_params parameters_;
  Address submissions_ = 0;
  Address completions_ = 0;
  Address entries_ = 0;
  std::uint32_t next_submission_ = 0;
  std::uint32_t next_completion_ = 0;
  std::multimap<std::uint64_t, Operation> in_flight_;  // by user_data
  std::vector<std::uint64_t> unsettled_;
  std::map<std::uint16_t, BufferRing> buffer_rings_;
  std::map<std::uint16_t, int> receivers_;  // by buffer group: the operations in flight that may fill one
};

}  // namespace mylna::syscalls::io_uring
