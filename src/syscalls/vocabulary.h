#pragma once

// The words in which rows are written. Parameters have the names that Valgrind prints, since suppressions
// match on them.

#include <sys/syscall.h>

#include <cstddef>

#include "syscalls/kernel_abi.h"
#include "syscalls/row.h"

// A call's number and name. The number is pasted, since some names are also macros.
#define MYLNA_CALL(name) __NR_##name, #name
// The offset and size of a member.
#define MYLNA_MEMBER(type, member) offsetof(type, member), sizeof(static_cast<type*>(nullptr)->member)

namespace mylna::syscalls {

constexpr Param unused() { return {"unused", Role::kUnused}; }
constexpr Param i32(std::string_view name) { return {name, Role::kValue, 4}; }
constexpr Param i64(std::string_view name) { return {name, Role::kValue, 8}; }

constexpr Param fd(std::string_view name = "fd") { return {name, Role::kFd, 4}; }
constexpr Param fd_or_none(std::string_view name) { return {name, Role::kFdOrNone, 4}; }
constexpr Param directory(std::string_view name = "dfd") { return {name, Role::kDirectoryFd, 4}; }
constexpr Param closed_fd(std::string_view name) { return {name, Role::kClosedFd, 4}; }

constexpr Extent bytes(std::uint32_t size) { return {size}; }
constexpr Extent bytes(std::string_view count) { return {1, count}; }
template <class T>
constexpr Extent array_of(std::string_view count) {
  return {sizeof(T), count};
}

constexpr Param text(std::string_view name) { return {name, Role::kString}; }
constexpr Param in(std::string_view name, Extent extent) {
  return {.name = name, .role = Role::kIn, .extent = extent};
}
constexpr Param out(std::string_view name, Extent extent) {
  return {.name = name, .role = Role::kOut, .extent = extent};
}
constexpr Param in_out(std::string_view name, Extent extent) {
  return {.name = name, .role = Role::kInOut, .extent = extent};
}
// An output of which the call returns the length.
constexpr Param received(std::string_view name, Extent capacity) {
  return out(name, capacity).filled(Fill::kResult);
}
template <class T>
constexpr Param in(std::string_view name) {
  return in(name, bytes(sizeof(T)));
}
template <class T>
constexpr Param out(std::string_view name) {
  return out(name, bytes(sizeof(T)));
}
template <class T>
constexpr Param in_out(std::string_view name) {
  return in_out(name, bytes(sizeof(T)));
}

// A struct, or an array of them, of which the kernel uses only some fields.
constexpr Param partly(std::string_view name, std::span<const Field> fields, Extent elements = {}) {
  return {.name = name, .role = Role::kFields, .extent = elements, .fields = fields};
}
// A struct that holds a question in `fields`, and is overwritten with the answer.
template <class T>
constexpr Param query(std::string_view name, std::span<const Field> fields) {
  return {.name = name, .role = Role::kOut, .extent = bytes(sizeof(T)), .fields = fields};
}
// `count` names the argument that holds the shape's length, if it needs one.
constexpr Param shaped(std::string_view name, const Shape& shape, std::string_view count = {}) {
  return {.name = name, .role = Role::kShaped, .extent = bytes(count), .shape = &shape};
}

// The call's name in errors about its registers, or about its memory.
constexpr Row registers_as(std::string_view alias, Row row) {
  row.register_alias = alias;
  return row;
}
constexpr Row memory_as(std::string_view alias, Row row) {
  row.memory_alias = alias;
  return row;
}

constexpr bool always(const Call& /*call*/) { return true; }
inline constexpr Condition kOpensFd = always;

template <int Index, std::uint64_t Mask>
constexpr bool has_any(const Call& call) {
  return (call.args[Index] & Mask) != 0;
}
template <int Index, std::uint64_t Mask>
constexpr bool has_none(const Call& call) {
  return (call.args[Index] & Mask) == 0;
}
template <int Index>
constexpr bool is_given(const Call& call) {
  return call.args[Index] != 0;
}
template <int Index, int Value>
constexpr bool equals(const Call& call) {
  return static_cast<int>(call.args[Index]) == Value;
}
template <int Index, int Value>
constexpr bool differs(const Call& call) {
  return !equals<Index, Value>(call);
}

}  // namespace mylna::syscalls
