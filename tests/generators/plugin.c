// Loaded and unloaded by the schedules generator. It is built twice, so that one address holds two codes in
// turn.
#include <stdint.h>

uint64_t transform(uint64_t value) {
  for (int round = 0; round < 3 + VARIANT; ++round) value = value * (2 * VARIANT + 3) + (value >> 7);
  return value;
}
