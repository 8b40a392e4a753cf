#include "syscalls/shapes/attached_arrays.h"

namespace mylna::syscalls {
namespace {

std::uint64_t field_at(const Argument& argument, Address record, std::uint64_t size, std::uint64_t offset,
                       std::uint64_t width) {
  std::uint64_t value = 0;
  return offset + width <= size && argument.observer().copy_in(&value, record + offset, width) ? value : 0;
}

}  // namespace

std::uint64_t AttachedArray::count(const Argument& argument, Address record, std::uint64_t size) const {
  return field_at(argument, record, size, count_offset, count_size);
}

Address AttachedArray::start(const Argument& argument, Address record, std::uint64_t size) const {
  return place == kTrailing ? record + offset : field_at(argument, record, size, offset, sizeof(Address));
}

void save_capacities(const Argument& argument, std::span<const AttachedArray> arrays, Address record,
                     std::uint64_t size) {
  for (std::size_t i = 0; i < arrays.size(); ++i)
    argument.saved().at(i) = arrays[i].count(argument, record, size);
}

void mark_attached(const Argument& argument, std::span<const AttachedArray> arrays, Address record,
                   std::uint64_t size) {
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const AttachedArray& array = arrays[i];
    const std::uint64_t count = std::min(argument.saved().at(i), array.count(argument, record, size));
    if (const Address start = array.start(argument, record, size))
      argument.wrote(start, saturated_product(count, array.unit));
  }
}

}  // namespace mylna::syscalls
