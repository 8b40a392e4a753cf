// Each flag is defined or not by itself.
// VALGRIND-DIFFERS: it misses the undefined carry that inc leaves alone
#include "support.h"

int main(void) {
  __asm__ volatile("cmp $5, %0; stc; jc 1f; nop; 1:" : : "r"(undefined()) : "cc");
  __asm__ volatile("cmp $5, %0; stc; jz 1f; nop; 1:" : : "r"(undefined()) : "cc");  // EXPECT: UninitCondition
  uint64_t counter = 1;
  __asm__ volatile("cmp $5, %1; inc %0; jz 1f; nop; 1:" : "+r"(counter) : "r"(undefined()) : "cc");
  // EXPECT: UninitCondition
  __asm__ volatile("cmp $5, %1; inc %0; jc 1f; nop; 1:" : "+r"(counter) : "r"(undefined()) : "cc");
  __asm__ volatile("test %0, %0; js 1f; nop; 1:" : : "r"(blur(0, 0xffff)) : "cc");
  __asm__ volatile("bt $20, %0; jc 1f; nop; 1:" : : "r"(blur(0, 0xffff)) : "cc");
  return 0;
}
