#pragma once

#include <atomic>
#include <vector>

namespace mylna {

// A descriptor of the runtime's, which the guest can neither see nor close. It has a high number,
// is closed on exec, and moves if the guest asks for that number: call get() at every use.
class PrivateFd {
 public:
  static constexpr int kMost = 32;

  PrivateFd() = default;
  ~PrivateFd() { reset(); }
  PrivateFd(const PrivateFd&) = delete;
  PrivateFd& operator=(const PrivateFd&) = delete;

  // Both return false, and leave errno set, if `fd` is bad or no number is free.
  bool adopt(int fd);      // takes `fd` over; a negative one leaves errno as it is
  bool duplicate(int fd);  // leaves `fd` open
  void reset();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

  static bool is_private(int fd);
  static std::vector<int> all();  // ascending
  // Frees the number `fd` for the guest, if it is one of ours.
  static void vacate(int fd);
  // Before a clone that shares descriptors and not memory. Both sides use the present ones, so neither
  // closes them.
  static void share_all();
  // At the exit of such a process, whose descriptors would outlive it.
  static void close_unshared();

 private:
  bool hold(int fd);

  std::atomic<int> fd_ = -1;
  bool is_shared_ = false;
};

}  // namespace mylna
