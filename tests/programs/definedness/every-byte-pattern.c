// Memory holds each of the 256 patterns of undefined bits, and stays addressable.
#include "support.h"

int main(void) {
  volatile uint8_t* bytes = OPAQUE(malloc(256));
  for (int mask = 0; mask < 256; mask++) bytes[mask] = blur(0, mask);
  for (int mask = 0; mask < 256; mask++) DECIDE(bytes[mask] & OPAQUE(~mask));
  // LOG: ERROR SUMMARY: 1024 errors from 1 contexts
  for (int i = 0; i < OPAQUE(256 * 8); i++) {
    DECIDE(bytes[i / 8] & OPAQUE(1 << i % 8));  // EXPECT: UninitCondition
  }
  free((void*)bytes);
  return 0;
}
