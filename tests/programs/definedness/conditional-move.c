// A conditional move passes on the operand that it chose. An undefined condition spoils its result.
#include "support.h"

#define CHOOSE(condition, yes, no) ({ uint64_t result = (no); __asm__ volatile("test %1, %1; cmovnz %2, %0" : "+r"(result) : "r"((uint64_t)(condition)), "r"((uint64_t)(yes)) : "cc"); result; })

int main(void) {
  DECIDE(CHOOSE(1, 5, undefined()));
  DECIDE(CHOOSE(0, undefined(), 5));
  DECIDE(CHOOSE(1, undefined(), 5));  // EXPECT: UninitCondition
  DECIDE(CHOOSE(undefined(), 1, 0));  // EXPECT: UninitCondition
  return 0;
}
