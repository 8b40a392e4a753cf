#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "guest/thread.h"

// The vector, mask and x87 registers of a thread that is in the runtime.
namespace mylna::guest {

using VectorBytes = std::array<std::uint8_t, 64>;

// Only the first `size` bytes of the result are meaningful.
VectorBytes vector_value(Thread& thread, int index, int size);
void set_vector_value(Thread& thread, int index, const VectorBytes& value);
std::uint64_t mask_value(Thread& thread, int index);
std::uint64_t mmx_value(Thread& thread, int index);
int x87_top(const Thread& thread);

// The whole state in xsave's standard layout, for a signal frame or another thread.
std::span<std::uint8_t> extended_image(Thread& thread);
// Takes such an image, which may come from the guest: what the processor would refuse is cleared.
void load_extended_image(Thread& thread, std::span<const std::uint8_t> image);
// As at the start of a program or a signal handler.
void reset_extended_state(Thread& thread);

inline constexpr std::size_t kLegacyImageSize = 512;
inline constexpr std::size_t kXmmOffset = 160;
inline constexpr std::size_t kX87Offset = 32;

}  // namespace mylna::guest
