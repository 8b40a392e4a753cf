#pragma once

// The form of the table. vocabulary.h has the words in which rows are written.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "syscalls/syscalls.h"

namespace mylna::syscalls {

class Argument;

using Condition = bool (*)(const Call&);

// Memory whose extent depends on its contents. `after` runs on success only. Any step may be null.
struct Shape {
  void (*before)(const Argument&);
  void (*after)(const Argument&, std::uint64_t result);
  void (*after_failure)(const Argument&, int error);
};

// A part of a struct that the kernel uses. The rest is padding, or is of no concern to the kernel.
struct Field {
  enum Use : std::uint8_t {
    kRead,
    kReadIfEnabled,  // unless the struct begins with a negative int, as a pollfd to be skipped does
    kWritten,
  };

  std::string_view label;  // empty for the parameter's own
  std::uint16_t offset;
  std::uint16_t size;
  Use use = kRead;
};

// `unit` bytes, times the argument named `count` if there is one.
struct Extent {
  std::uint32_t unit = 0;
  std::string_view count;
};

enum class Role : std::uint8_t {
  kUnused,
  kValue,
  kFd,
  kFdOrNone,     // negative means none
  kDirectoryFd,  // or AT_FDCWD
  kClosedFd,
  kString,
  kIn,
  kOut,
  kInOut,
  kFields,
  kShaped,
};

// How much of an output the kernel has written, and when.
enum class Fill : std::uint8_t {
  kAll,
  kResult,        // as many units as the call returns
  kIfPositive,    // all, unless the call returns 0
  kIfInterrupted  // all, if the call fails with EINTR
};

// One argument register, and the memory that it points to.
struct Param {
  std::string_view name;
  Role role = Role::kValue;
  std::uint8_t bytes = 8;
  Fill fill = Fill::kAll;
  bool nullable = false;
  Extent extent;
  std::string_view label;       // of the memory, where that differs from `name`
  std::string_view call_alias;  // for the memory, in place of the row's
  std::span<const Field> fields;
  const Shape* shape = nullptr;
  Condition condition = nullptr;

  constexpr Param or_null() const {
    Param changed = *this;
    changed.nullable = true;
    return changed;
  }
  constexpr Param filled(Fill how) const {
    Param changed = *this;
    changed.fill = how;
    return changed;
  }
  constexpr Param as(std::string_view memory_label) const {
    Param changed = *this;
    changed.label = memory_label;
    return changed;
  }
  constexpr Param as(std::string_view call, std::string_view memory_label) const {
    Param changed = as(memory_label);
    changed.call_alias = call;
    return changed;
  }
  // Otherwise the kernel ignores the register, and callers leave anything in it.
  constexpr Param only_if(Condition test) const {
    Param changed = *this;
    changed.condition = test;
    return changed;
  }
};

// Holds its elements, because gcc 12 cannot keep an initializer_list in a constant table.
template <std::size_t Capacity>
class Params {
 public:
  constexpr Params(std::initializer_list<Param> params = {}) {
    for (const Param& param : params) items_[size_++] = param;
  }
  constexpr std::span<const Param> all() const { return {items_, size_}; }

 private:
  Param items_[Capacity] = {};
  std::size_t size_ = 0;
};

struct SubTable;

// What a call does for one value of a command argument. Its parameters follow those of its parent.
struct Variant {
  std::uint32_t key;
  Params<4> params;
  Condition opens_fd = nullptr;
  const SubTable* variants = nullptr;
  std::string_view register_alias;  // in place of the row's
};

struct SubTable {
  std::string_view selector;
  std::span<const Variant> variants;
  Params<3> otherwise;
  std::uint32_t mask = ~0U;
};

struct Row {
  std::uint32_t number;
  std::string_view name;
  Params<6> params;
  Condition opens_fd = nullptr;  // whether the result is a new descriptor
  const SubTable* variants = nullptr;
  // Valgrind's messages, and so people's suppressions, know some calls by other names.
  std::string_view register_alias, memory_alias;
};

}  // namespace mylna::syscalls
