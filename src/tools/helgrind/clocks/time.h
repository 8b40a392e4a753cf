#pragma once

#include <cstdint>

namespace mylna::helgrind {

// A moment of one thread: its slot in the vector clocks, and above that an epoch. The epoch grows at each
// release and at each acquisition that teaches the thread something, and is odd while it holds locks.
using Time = std::uint32_t;

inline constexpr unsigned kSlots = 2048;
inline constexpr Time kEpoch = kSlots;
// Slot 0 is no thread's and stays 0 in every clock. So time 0 is before everything, and this one never is.
inline constexpr Time kNever = ~Time{0} - (kSlots - 1);

constexpr unsigned slot_of(Time time) { return time % kSlots; }
constexpr bool holds_locks(Time time) { return (time & kEpoch) != 0; }

}  // namespace mylna::helgrind
