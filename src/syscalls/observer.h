#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/address.h"

namespace mylna::syscalls {

// Is told what a system call does to its caller's registers, memory and descriptors.
//
// An error names its parameter as `call(param)`: "write" and "buf", or "socketcall.sendto" and "msg".
// The names last only as long as the report. Ranges come from the guest: they may be huge, unmapped, or
// outside user space. None is empty, and only the one that is the last byte of all, where MAP_FAILED points,
// wraps around.
class Observer {
 public:
  // Reads guest memory without faulting; false if any of it is unreadable.
  virtual bool copy_in(void* destination, Address source, std::size_t size) = 0;
  // Without the terminator; nothing if unreadable memory comes first.
  virtual std::optional<std::size_t> string_length(Address string) = 0;

  // Before the call.
  // The kernel reads the low `bytes` (4 or 8) of the argument register `index` (0 to 5).
  virtual void reads_argument(std::string_view call, std::string_view param, int index, int bytes) = 0;
  virtual void reads(std::string_view call, std::string_view param, Range range) = 0;
  virtual void reads_string(std::string_view call, std::string_view param, Address string) = 0;
  virtual void will_write(std::string_view call, std::string_view param, Range range) = 0;

  // After the call. io_uring's completions also arrive before a later call.
  // Unaddressable bytes in `range` should stay so: the kernel does write to freed blocks.
  virtual void wrote(Range range) = 0;
  // dup2 and dup3 report a descriptor that may have been open already.
  virtual void opened_fd(int fd) = 0;
  // Only after a close that released `fd`. The descriptors of close_range are the engine's to report, since
  // it alone knows which of them were open.
  virtual void closed_fd(int fd) = 0;

 protected:
  ~Observer() = default;
};

}  // namespace mylna::syscalls
