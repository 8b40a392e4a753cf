// What sbrk hands out is uninitialised, like what malloc does.
#include "support.h"

int main(void) {
  volatile long* words = sbrk(2 * sizeof *words);
  words[0] = 1;
  DECIDE(words[0]);
  DECIDE(words[1]);  // EXPECT: UninitCondition
  volatile char* much = sbrk(1 << 20);
  DECIDE(much[1 << 19]);  // EXPECT: UninitCondition
  CHECK(brk((void*)words) == 0);
  return 0;
}
