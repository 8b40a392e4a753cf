// Inlined functions have frames of their own.
#include "support.h"

__attribute__((always_inline)) static inline void store(volatile int* p, int index) {
  p[index] = 1;  // EXPECT: InvalidWrite in=store in=store_last via=@store,@last
}

__attribute__((always_inline)) static inline void store_last(volatile int* p, int count) {
  store(p, count);  // @store
}

int main(void) {
  int* p = OPAQUE(malloc(3 * sizeof *p));
  store_last(p, 3);  // @last
  free(p);
  return 0;
}
