#pragma once

#include <linux/io_uring.h>

#include <deque>

#include "syscalls/io_uring/operation.h"

namespace mylna::syscalls::io_uring {

// The buffers that a program offers through a ring. It adds them with no system call, and may reuse both a
// slot and an id, so they are copied in the order in which the kernel takes them.
class BufferRing {
 public:
  // `address` is 0 if the kernel makes the ring, and the program maps it later.
  BufferRing(Address address, std::uint32_t size) : address_(address), size_(size) {}

  void mapped(Address address) { address_ = address; }
  // Copies what has been added.
  void follow(Observer& observer);
  void complete(const io_uring_cqe& completion, const Operation& operation, Observer& observer);
  // Counts all that is on offer as written: see Operation::settle.
  void settle(Observer& observer);

 private:
  struct Offer {
    Range rest;
    std::uint16_t id;
    bool settled = false;
  };

  Address address_;
  std::uint32_t size_;
  std::uint16_t next_slot_ = 0;
  std::deque<Offer> offers_;
};

}  // namespace mylna::syscalls::io_uring
