// Exchanges move definedness both ways.
#include "support.h"

int main(void) {
  uint64_t* cell = OPAQUE(malloc(sizeof *cell));
  const uint64_t old = __atomic_exchange_n(cell, 4, __ATOMIC_SEQ_CST);
  DECIDE(__atomic_fetch_add(cell, 1, __ATOMIC_SEQ_CST));
  DECIDE(old);  // EXPECT: UninitCondition
  const uint64_t noise = undefined();
  uint64_t expected = 5;
  __asm__ volatile("lock cmpxchg %2, %0" : "+m"(*cell), "+a"(expected) : "r"(noise) : "cc");
  DECIDE(*OPAQUE(cell));  // EXPECT: UninitCondition
  __asm__ volatile("lock andq $0, %0" : "+m"(*cell) : : "cc");
  DECIDE(*OPAQUE(cell));
  free(cell);
  return 0;
}
