// Undefinedness spreads upwards through sums and products, and never down.
#include "support.h"

int main(void) {
  DECIDE(OPAQUE(blur(0, 0xff00) + OPAQUE(5)) & 0xff);
  DECIDE(OPAQUE(blur(0, 0x80) + OPAQUE(0x80)) & 0x100);  // EXPECT: UninitCondition
  DECIDE(OPAQUE(blur(9, 0xff00) - OPAQUE(5)) & 0xff);
  DECIDE(OPAQUE(blur(3, 0xff00) * OPAQUE(5)) & 0xff);
  DECIDE(OPAQUE(blur(0, 1) * OPAQUE(6)) & 4);  // EXPECT: UninitCondition
  DECIDE(OPAQUE(blur(0, 0x100) / OPAQUE(3UL)) & 1);  // EXPECT: UninitCondition
  DECIDE(OPAQUE(-blur(0, 1)) >> 40);  // EXPECT: UninitCondition
  return 0;
}
