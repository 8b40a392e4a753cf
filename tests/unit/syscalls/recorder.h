#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <type_traits>
#include <vector>

#include "syscalls/syscalls.h"

namespace mylna::syscalls {

template <class T>
std::uint64_t to_register(T value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return address_of(value);
  } else {
    return value;
  }
}

template <class... Args>
Call call_of(std::uint64_t number, Args... args) {
  return {number, {to_register(args)...}};
}

// Observes calls of the test's own process.
class Recorder final : public Observer {
 public:
  struct Access {
    std::string name;
    Range range;
  };

  std::vector<std::string> arguments;
  std::vector<Access> inputs, outputs, written;
  std::vector<int> opened, closed;

  // Describes the call without making it.
  template <class... Args>
  void describe(std::uint64_t number, Args... args) {
    *this = {};
    Effects(call_of(number, args...)).before(*this);
  }

  template <class... Args>
  std::int64_t perform(std::uint64_t number, Args... args) {
    *this = {};
    const Call call = call_of(number, args...);
    Effects effects(call);
    effects.before(*this);
    const auto& a = call.args;
    std::int64_t result = syscall(static_cast<long>(number), a[0], a[1], a[2], a[3], a[4], a[5]);
    if (result == -1) result = -errno;
    effects.after(result, *this);
    return result;
  }

  // The name under which a byte is accessed, or "" if it is not.
  static std::string name_at(const std::vector<Access>& accesses, const void* byte) {
    for (const Access& access : accesses) {
      if (access.range.contains(address_of(byte))) return access.name;
    }
    return "";
  }
  std::string read_as(const void* byte) const { return name_at(inputs, byte); }
  bool has_written(const void* byte) const { return !name_at(written, byte).empty(); }

  bool copy_in(void* destination, Address source, std::size_t size) override {
    const iovec local = {destination, size};
    const iovec remote = {pointer_to(source), size};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
  }
  std::optional<std::size_t> string_length(Address string) override {
    char byte = 0;
    for (std::size_t length = 0; copy_in(&byte, string + length, 1); ++length) {
      if (byte == 0) return length;
    }
    return std::nullopt;
  }
  void reads_argument(std::string_view /*call*/, std::string_view param, int /*index*/,
                      int /*bytes*/) override {
    arguments.emplace_back(param);
  }
  void reads(std::string_view call, std::string_view param, Range range) override {
    inputs.push_back({spell(call, param), range});
  }
  void reads_string(std::string_view call, std::string_view param, Address string) override {
    const Range range = Range::sized(string, std::min(string_length(string).value_or(0) + 1, ~string));
    if (!range.empty()) reads(call, param, range);
  }
  void will_write(std::string_view call, std::string_view param, Range range) override {
    outputs.push_back({spell(call, param), range});
  }
  void wrote(Range range) override { written.push_back({"written", range}); }
  void opened_fd(int fd) override { opened.push_back(fd); }
  void closed_fd(int fd) override { closed.push_back(fd); }

 private:
  static std::string spell(std::string_view call, std::string_view param) {
    return std::string(call) + "(" + std::string(param) + ")";
  }
};

}  // namespace mylna::syscalls
