// After longjmp the abandoned frames are gone, from stacks and from memory.
#include <setjmp.h>

#include "support.h"

static jmp_buf back;

NOINLINE static void dive(int depth) {
  volatile long filled[64];
  for (int i = 0; i < 64; i++) filled[i] = i;
  if (depth == 0) longjmp(back, 1);
  dive(depth - 1);
  KEEP(filled[0]);
}

NOINLINE static void afterwards(void) {
  volatile long fresh[64];
  DECIDE(fresh[OPAQUE(20)]);  // EXPECT: UninitCondition via=@call
  volatile char* p = OPAQUE(malloc(1));  // @alloc
  p[1] = 1;  // EXPECT: InvalidWrite via=@call block=@alloc,@call
  free((void*)p);
}

int main(void) {
  for (volatile int round = 0; round < 100; round++) {
    if (setjmp(back) == 0) dive(10);
  }
  afterwards();  // @call
  return 0;
}
