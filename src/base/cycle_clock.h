#pragma once

#include <cstdint>

namespace mylna {

// The processor's time stamp: cheap enough to read around a helper, and it touches no vector register.
inline std::uint64_t cycles_now() { return __builtin_ia32_rdtsc(); }

// By the rate that the counter has had since the process began.
double seconds_of(std::uint64_t cycles);
double seconds_since_start();

}  // namespace mylna
