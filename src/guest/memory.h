#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/address.h"

// Copies that fail, and do not crash, at a wild pointer. They touch no vector register.
namespace mylna::guest {

bool copy_in(void* destination, Address source, std::size_t size);
bool copy_out(Address destination, const void* source, std::size_t size);

template <class T>
std::optional<T> read(Address source) {
  T value;
  if (!copy_in(&value, source, sizeof value)) return std::nullopt;
  return value;
}
template <class T>
bool write(Address destination, const T& value) {
  return copy_out(destination, &value, sizeof value);
}

// Where a range stops being readable, or its end. A mapping may reach past the end of its file.
Address readable_end(Range range);

std::optional<std::size_t> string_length(Address string);
std::optional<std::string> read_string(Address string);

// For the fault handler: where a copy that faulted at `host_pc` goes on, or 0 if it is not a copy.
Address copy_failure_exit(Address host_pc);

}  // namespace mylna::guest
