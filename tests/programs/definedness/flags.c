// Flags carry undefinedness into setcc and adc, and across a jump and a return.
// BUILD: {gcc,clang} {-O2,-O0} -mno-red-zone
#include "support.h"

int main(void) {
  uint64_t result = 0;
  __asm__ volatile("cmp $5, %1; sete %b0" : "+q"(result) : "r"(undefined()) : "cc");
  DECIDE(result >> 1);
  DECIDE(result);  // EXPECT: UninitCondition
  result = 0;
  __asm__ volatile("cmp $5, %1; adc $0, %0" : "+r"(result) : "r"(undefined()) : "cc");
  DECIDE(result);  // EXPECT: UninitCondition
  __asm__ volatile("cmp $5, %0; cmp %%rsp, %%rsp; je 1f; nop; 1:" : : "r"(undefined()) : "cc");
  // EXPECT: UninitCondition
  __asm__ volatile("call 1f; jmp 2f; 1: cmp $5, %0; ret; 2: je 3f; nop; 3:" : : "r"(undefined()) : "cc");
  return 0;
}
