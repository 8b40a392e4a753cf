// Thread-local variables, which are reached through %fs, have definedness like others.
#include "support.h"

static __thread volatile uint64_t slots[2];

int main(void) {
  slots[1] = undefined();
  DECIDE(slots[0]);
  DECIDE(slots[1]);  // EXPECT: UninitCondition
  DECIDE(*OPAQUE(&slots[1]));  // EXPECT: UninitCondition
  return 0;
}
