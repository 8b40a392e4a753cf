// Exchanges move definedness both ways.
#include "support.h"

int main(void) {
  uint64_t* cell = OPAQUE(malloc(sizeof *cell));
  const uint64_t old = __atomic_exchange_n(cell, 4, __ATOMIC_SEQ_CST);
  DECIDE(__atomic_fetch_add(cell, 1, __ATOMIC_SEQ_CST));
  DECIDE(old);  // EXPECT: UninitCondition
  uint64_t expected = 5;
  CHECK(__atomic_compare_exchange_n(cell, &expected, undefined(), 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  DECIDE(*OPAQUE(cell));  // EXPECT: UninitCondition
  __atomic_fetch_and(cell, 0, __ATOMIC_SEQ_CST);
  DECIDE(*OPAQUE(cell));
  free(cell);
  return 0;
}
