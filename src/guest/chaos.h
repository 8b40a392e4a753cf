#pragma once

#include <cstdint>

// For --chaos, which shakes out the runtime's own races. None of this touches a vector register.
namespace mylna::guest::chaos {

inline bool enabled = false;

void enable(std::uint64_t seed);
// True about once in `times`.
bool once_in(unsigned times);
void delay();

// Marks a place where another thread's turn could do harm.
inline void perturb() {
  if (enabled) [[unlikely]]
    delay();
}

}  // namespace mylna::guest::chaos
