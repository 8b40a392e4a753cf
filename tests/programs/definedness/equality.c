// Two values that differ in a defined bit are unequal, whatever the rest holds.
#include "support.h"

#define JUMP_IF_EQUAL(a, b) __asm__ volatile("cmp %1, %0; je 1f; nop; 1:" : : "r"(a), "r"((uint64_t)(b)) : "cc")

int main(void) {
  JUMP_IF_EQUAL(blur(0x100, 0xff), 0x200);
  JUMP_IF_EQUAL(blur(0x100, 0xff), 0x105);  // EXPECT: UninitCondition
  DECIDE(blur(0x100, 0xff));
  return 0;
}
