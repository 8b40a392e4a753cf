#pragma once

// The outputs that a struct points to or ends in. Each has a count, which is the room going in and, for most,
// what was stored or would have been coming out.

#include <span>

#include "syscalls/argument.h"
#include "syscalls/vocabulary.h"

#define MYLNA_POINTS_TO(type, pointer, count, unit) \
  AttachedArray { AttachedArray::kPointedTo, offsetof(type, pointer), MYLNA_MEMBER(type, count), unit }
#define MYLNA_ENDS_IN(type, count, unit) \
  AttachedArray { AttachedArray::kTrailing, sizeof(type), MYLNA_MEMBER(type, count), unit }

namespace mylna::syscalls {

struct AttachedArray {
  enum Place : std::uint8_t { kPointedTo, kTrailing };

  Place place;
  std::uint16_t offset;  // of the pointer, or of the array itself
  std::uint16_t count_offset;
  std::uint8_t count_size;
  std::uint16_t unit = 1;

  // `size` is as much of the struct as the caller has; the fields beyond it count as zero.
  std::uint64_t count(const Argument& argument, Address record, std::uint64_t size) const;
  Address start(const Argument& argument, Address record, std::uint64_t size) const;
};

// The counts are kept in the argument's saved lengths.
void save_capacities(const Argument& argument, std::span<const AttachedArray> arrays, Address record,
                     std::uint64_t size);
void mark_attached(const Argument& argument, std::span<const AttachedArray> arrays, Address record,
                   std::uint64_t size);

}  // namespace mylna::syscalls
