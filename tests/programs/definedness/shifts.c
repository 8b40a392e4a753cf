// Shifts and rotations move undefined bits. An undefined count spoils everything.
#include "support.h"

int main(void) {
  DECIDE(blur(0, 0xff) >> OPAQUE(8));
  DECIDE(blur(0, 0xff) >> OPAQUE(7));  // EXPECT: UninitCondition
  DECIDE(OPAQUE(undefined() << 8) & 0xff);
  DECIDE(OPAQUE((int64_t)blur(0, 1UL << 63) >> 20) & (1UL << 50));  // EXPECT: UninitCondition
  DECIDE(OPAQUE(OPAQUE(1UL) << blur(0, 1)) & 2);  // EXPECT: UninitCondition
  uint64_t rotated = blur(0, 1);
  __asm__("ror $4, %0" : "+r"(rotated) : : "cc");
  DECIDE(rotated & ~(1UL << 60));
  DECIDE(rotated & (1UL << 60));  // EXPECT: UninitCondition
  DECIDE(OPAQUE(__builtin_bswap64(blur(0, 0xff))) << 8);
  DECIDE(OPAQUE(__builtin_bswap64(blur(0, 0xff))) >> 56);  // EXPECT: UninitCondition
  return 0;
}
