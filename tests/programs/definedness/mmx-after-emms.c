// emms and fninit only tag the registers as empty: their bits stay, defined or not.
// BUILD: gcc -O2
#include "support.h"

int main(void) {
  uint64_t kept, clean;
  __asm__ volatile("movq %2, %%mm3; movq %3, %%mm4; emms; movq %%mm3, %0; movq %%mm4, %1; emms"
                   : "=r"(kept), "=r"(clean) : "r"(undefined()), "r"(1UL) : "mm3", "mm4");
  DECIDE(clean);
  DECIDE(kept);  // EXPECT: UninitCondition
  __asm__ volatile("movq %1, %%mm7; fninit; movq %%mm7, %0; emms" : "=r"(kept) : "r"(undefined()) : "mm7");
  DECIDE(kept);  // EXPECT: UninitCondition
  // The x87 goes on in the same registers.
  volatile long double* values = OPAQUE(malloc(2 * sizeof *values));
  values[0] = 1.5L;
  CHECK(values[0] * values[0] > 2);
  DECIDE(values[1] * values[0] > 2);  // EXPECT: UninitCondition
  free((void*)values);
  return 0;
}
