// A carry that cannot happen spreads nothing, as when an optimiser adds to packed fields.
// ARGS: --expensive-definedness-checks=yes
#include "support.h"

int main(void) {
  DECIDE(OPAQUE(blur(0, 0x0f) + OPAQUE(0x100)) & 0xf00);
  DECIDE(OPAQUE(blur(0x310, 0x0f) - OPAQUE(0x100)) & 0xf00);
  DECIDE(OPAQUE(blur(0, 0x0f) + OPAQUE(1)) & 0x10);  // EXPECT: UninitCondition
  return 0;
}
