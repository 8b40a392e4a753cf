#pragma once

#include <array>
#include <bit>
#include <mutex>

#include "base/arena.h"
#include "tools/helgrind/spin_lock.h"

namespace mylna::helgrind {

// Memory for helpers that may use no library. It is never unmapped, so a stale pointer may still be read.
// Thread-safe.
class Pool {
 public:
  using Handle = std::uint32_t;  // 0 is none
  static constexpr std::size_t kUnit = 32, kLargest = 8 * kKiB;

  // The bytes, at most kLargest, are rounded up to a power of two. They hold anything.
  Handle allocate(std::size_t bytes) {
    const int size_class = class_of(bytes);
    const std::lock_guard lock(lock_);
    if (const Handle spare = spares_[size_class]; spare != 0) {
      spares_[size_class] = *at<Handle>(spare);
      return spare;
    }
    require(used_ < kCapacity / kUnit - kLargest, "no memory is left for vector clocks");
    return std::exchange(used_, used_ + (1U << size_class));
  }
  void free(Handle handle, std::size_t bytes) {
    const std::lock_guard lock(lock_);
    *at<Handle>(handle) = std::exchange(spares_[class_of(bytes)], handle);
  }
  template <class T>
  T* at(Handle handle) const {
    return reinterpret_cast<T*>(base_ + handle * kUnit);
  }
  static std::size_t rounded(std::size_t bytes) { return kUnit << class_of(bytes); }

 private:
  static constexpr std::size_t kCapacity = 64 * kGiB;
  static int class_of(std::size_t bytes) { return static_cast<int>(std::bit_width((bytes - 1) / kUnit)); }

  std::uint8_t* const base_ = reserve_memory(kCapacity);
  SpinLock lock_;
  Handle used_ = 2;  // so that objects of two units mostly have a cache line to themselves
  std::array<Handle, std::bit_width(kLargest / kUnit)> spares_{};
};

}  // namespace mylna::helgrind
