// Undefined values wait in a general and a vector register while a hot loop uses neither.
#include "support.h"

int main(void) {
  uint64_t general = undefined(), vector = undefined();
  __asm__ volatile("movq %1, %%xmm7; xor %k1, %k1; mov $2000000, %%ecx; 1: dec %%ecx; jnz 1b; movq %%xmm7, %1" : "+r"(general), "+r"(vector) : : "rcx", "xmm7", "cc");
  DECIDE(general);  // EXPECT: UninitCondition
  DECIDE(vector);  // EXPECT: UninitCondition
  return 0;
}
