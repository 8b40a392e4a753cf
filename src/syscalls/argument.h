#pragma once

#include <algorithm>
#include <optional>

#include "syscalls/label.h"
#include "syscalls/table.h"

namespace mylna::syscalls {

// A length from the guest may be anything; the range ends at the top of the address space.
constexpr Range saturated_range(Address start, std::uint64_t size) {
  return Range::sized(start, std::min(size, ~start));
}

// The same for a check, which must not lose MAP_FAILED, the last address of all.
constexpr Range checked_range(Address start, std::uint64_t size) {
  return start == ~Address{0} ? Range::sized(start, 1) : saturated_range(start, size);
}

constexpr std::uint64_t saturated_product(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? ~0ULL : product;
}

// One argument of one call, through which its effects are reported.
class Argument {
 public:
  Argument(const Signature& signature, int index, Effects::Saved& saved, Observer& observer)
      : signature_(signature),
        index_(index),
        saved_(saved),
        observer_(observer),
        call_name_(param().call_alias.empty() ? signature.memory_name() : param().call_alias) {}

  // The same argument, reported as part of another call.
  Argument within(std::string_view call) const {
    Argument renamed = *this;
    renamed.call_name_ = call;
    return renamed;
  }

  const Param& param() const { return signature_[index_]; }
  std::string_view label() const { return param().label.empty() ? param().name : param().label; }
  std::uint64_t value() const { return signature_.value(index_); }
  std::uint64_t sibling(std::string_view name) const { return signature_.value(name); }
  // The value of the argument that the row names as this one's length, or 1.
  std::uint64_t count() const { return param().extent.count.empty() ? 1 : sibling(param().extent.count); }
  // Shared by the call's arguments, of which at most one has lengths to keep.
  Effects::Saved& saved() const { return saved_; }
  Observer& observer() const { return observer_; }

  template <class T>
  std::optional<T> load(Address address) const {
    T loaded;
    if (!observer_.copy_in(&loaded, address, sizeof loaded)) return std::nullopt;
    return loaded;
  }

  void reads(std::string_view label, Address start, std::uint64_t size) const {
    if (size != 0) observer_.reads(call_name_, label, checked_range(start, size));
  }
  void reads_string(std::string_view label, Address string) const {
    observer_.reads_string(call_name_, label, string);
  }
  // A string that needs no terminator if it fills `capacity`.
  void reads_string(std::string_view label, Address string, std::uint64_t capacity) const {
    const std::optional<std::size_t> length = observer_.string_length(string);
    reads(label, string, length ? std::min(*length + 1, capacity) : capacity);
  }
  void will_write(std::string_view label, Address start, std::uint64_t size) const {
    if (size != 0) observer_.will_write(call_name_, label, checked_range(start, size));
  }
  void wrote(Address start, std::uint64_t size) const {
    const Range range = saturated_range(start, size);
    if (!range.empty()) observer_.wrote(range);
  }
  void wrote_string(Address string, std::uint64_t capacity) const {
    const std::optional<std::size_t> length = observer_.string_length(string);
    wrote(string, length ? std::min(*length + 1, capacity) : capacity);
  }
  // Reports the descriptor that the kernel stored at `address`.
  void wrote_fd(Address address) const {
    wrote(address, sizeof(int));
    if (const auto fd = load<int>(address)) observer_.opened_fd(*fd);
  }

 private:
  const Signature& signature_;
  int index_;
  Effects::Saved& saved_;
  Observer& observer_;
  std::string_view call_name_;
};

}  // namespace mylna::syscalls
