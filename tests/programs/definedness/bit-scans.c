// A scan is defined if it finds a defined 1 before any undefined bit.
#include "support.h"

int main(void) {
  DECIDE(OPAQUE(__builtin_ctzll(blur(0x10, 0xff00))));
  DECIDE(OPAQUE(__builtin_ctzll(blur(0x100, 0x3))) & 8);  // EXPECT: UninitCondition
  DECIDE(OPAQUE(__builtin_popcountll(blur(0, 0x3))) & 1);  // EXPECT: UninitCondition
  return 0;
}
