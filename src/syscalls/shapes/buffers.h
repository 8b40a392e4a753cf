#pragma once

// Shapes that several families share.

#include "syscalls/argument.h"

namespace mylna::syscalls {

enum class Direction : std::uint8_t { kToKernel, kFromKernel };

struct IovecLabels {
  std::string_view array;
  std::string_view buffers;  // if this ends in "[]", each buffer's index goes there
};

void check_iovecs(const Argument& argument, IovecLabels labels, Address array, std::uint64_t count,
                  Direction direction);
// The kernel fills the buffers in order, with `total` bytes in all.
void mark_iovecs(const Argument& argument, Address array, std::uint64_t count, std::uint64_t total);

// The parameter's name labels the array, and its label the buffers.
extern const Shape kIovecsIn, kIovecsOut;
// A buffer whose count points to a 32-bit length: the capacity going in, the data's length coming out.
extern const Shape kOutWithLength;
// A struct that begins with its own 32-bit size.
extern const Shape kSelfSizedIn, kSelfSizedOut;
// Two new descriptors.
extern const Shape kFdPair;
// A sock_fprog and its instructions. If the label ends in a dot, the field's name follows it.
extern const Shape kFilterProgram;
// A SizedSigset and its set.
extern const Shape kSizedSigset;
// A sigevent, whose fields depend on the kind of notification. A label stands for all of them.
extern const Shape kSigevent;

}  // namespace mylna::syscalls
