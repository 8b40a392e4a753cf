#pragma once

#include <array>
#include <span>

#include "syscalls/row.h"

namespace mylna::syscalls {

// Each family is a file in rows/.
extern const std::span<const Row> kAsyncIoRows, kAttributeRows, kDescriptorRows, kFutexRows, kIdentityRows,
    kIoctlRows, kIpcRows, kMemoryRows, kMountRows, kPathRows, kPollRows, kPrctlRows, kProcessRows,
    kSchedulingRows, kSecurityRows, kSignalRows, kSocketRows, kSystemRows, kTimeRows, kTracingRows;

std::span<const std::span<const Row>* const> families();
const Row* find_row(std::uint64_t number);

// A row with its sub-tables resolved for the arguments of one call.
class Signature {
 public:
  Signature(const Row& row, const Call& call);

  // The call's names in errors.
  std::string_view register_name() const { return register_name_; }
  std::string_view memory_name() const { return row_.memory_alias.empty() ? row_.name : row_.memory_alias; }

  int size() const { return size_; }
  const Param& operator[](int index) const { return *params_[index]; }

  bool is_used(int index) const;
  // Cut to the width that the kernel reads.
  std::uint64_t value(int index) const;
  std::uint64_t value(std::string_view name) const;
  bool opens_fd() const { return opens_fd_ != nullptr && opens_fd_(call_); }

 private:
  void append(std::span<const Param> params);

  const Row& row_;
  const Call& call_;
  std::array<const Param*, 6> params_ = {};
  int size_ = 0;
  Condition opens_fd_;
  std::string_view register_name_;
};

}  // namespace mylna::syscalls
