// A defined 0 decides an and, a defined 1 an or, and nothing decides an xor.
#include "support.h"

int main(void) {
  DECIDE(undefined() & OPAQUE(0UL));
  DECIDE(undefined() | OPAQUE(~0UL));
  DECIDE(blur(0, 0xf0) & OPAQUE(0x0f));
  DECIDE(blur(0, 0xf0) & OPAQUE(0x1f));  // EXPECT: UninitCondition
  DECIDE(OPAQUE(blur(0, 0xf0) ^ OPAQUE(0xf0)) & 0x80);  // EXPECT: UninitCondition
  DECIDE(OPAQUE(~blur(0, 0xf0)) & 0x0f);
  return 0;
}
