#include "base/cycle_clock.h"

#include <chrono>

namespace mylna {
namespace {
const auto start_time = std::chrono::steady_clock::now();
const std::uint64_t start_cycles = cycles_now();
}  // namespace

double seconds_since_start() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
}

double seconds_of(std::uint64_t cycles) {
  return seconds_since_start() * static_cast<double>(cycles) /
         static_cast<double>(cycles_now() - start_cycles);
}

}  // namespace mylna
