#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

#include "base/address.h"
#include "base/fatal.h"

namespace mylna {

// Zeroed memory that costs nothing until it is touched. Throws Error if there is no address space for it.
std::uint8_t* reserve_memory(std::size_t size, int extra_protection = 0);
std::uint8_t* reserve_memory_at(Address address, std::size_t size, int extra_protection = 0);
// For reserved memory that fills from its start. Its first part keeps small pages, which spares small
// programs the clearing of a huge one.
void prefer_huge_pages(void* start, std::size_t bytes);
// Gives whole pages back; they read as zero again.
void discard_memory(void* start, std::size_t size);

// Objects that never move and die together. Not thread-safe.
class Arena {
 public:
  explicit Arena(std::size_t capacity) : base_(reserve_memory(capacity)), capacity_(capacity) {}
  Arena(Address place, std::size_t capacity)
      : base_(reserve_memory_at(place, capacity)), capacity_(capacity) {}

  template <class T>
  T* make_array(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    const std::size_t start = align_up(used_, alignof(T));
    used_ = start + sizeof(T) * count;
    require(used_ <= capacity_, "an arena is full");
    return reinterpret_cast<T*>(base_ + start);
  }
  template <class T>
  T* make(const T& value) {
    return new (make_array<T>(1)) T(value);
  }

  // 32-bit names for objects, for emitted code and compact records. No object has offset 0.
  std::uint32_t offset_of(const void* object) const {
    return static_cast<const std::uint8_t*>(object) - base_;
  }
  template <class T>
  T* at(std::uint32_t offset) const {
    return reinterpret_cast<T*>(base_ + offset);
  }

  bool holds(const void* object) const { return address_of(object) - address_of(base_) < used_; }
  std::size_t used() const { return used_; }
  // So many bytes have been filled in some other way.
  void set_used(std::size_t bytes) { used_ = bytes; }
  std::size_t remaining() const { return capacity_ - used_; }
  void clear() {
    discard_memory(base_, page_up(used_));
    used_ = 1;
  }

 private:
  std::uint8_t* base_;
  std::size_t capacity_;
  std::size_t used_ = 1;
};

}  // namespace mylna
