// A register keeps its origin when another part of it is written, and loses it when all of it is.
// BUILD: gcc -O0
// ARGS: --track-origins=yes
#include "support.h"

int main(void) {
  uint64_t* first = malloc(8);  // @first
  uint64_t* second = malloc(8);  // @second
  uint64_t value = *first;
  __asm__ volatile("movb $0, %%ah" : "+a"(value));
  DECIDE(value);  // EXPECT: UninitCondition origin=@first
  __asm__ volatile("movq %1, %%xmm0; pmovzxbw %2, %%xmm0; movq %%xmm0, %0" : "=r"(value) : "m"(*first), "m"(*second) : "xmm0");
  DECIDE(value);  // EXPECT: UninitCondition origin=@second
  free(first);
  free(second);
  return 0;
}
