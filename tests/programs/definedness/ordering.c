// An ordered comparison is defined if every possible value gives the same answer.
// VALGRIND-DIFFERS: it is exact only for some ordered comparisons
#include "support.h"

#define COMPARE(jump, a, b) __asm__ volatile("cmp %1, %0;" jump " 1f; nop; 1:" : : "r"(a), "r"((uint64_t)(b)) : "cc")

int main(void) {
  COMPARE("jb", blur(0x100, 0xff), 0x200);
  COMPARE("ja", blur(0x100, 0xff), 0x1ff);
  COMPARE("jl", blur(0x100, 0xff), -1);
  COMPARE("jb", blur(0x100, 0xff), 0x180);  // EXPECT: UninitCondition
  COMPARE("jg", blur(0x100, 1UL << 63), 0);  // EXPECT: UninitCondition
  return 0;
}
