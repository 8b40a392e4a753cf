// Blocks from different depths of one recursion make one record, which still reaches the caller.
// ARGS: --merge-recursive-frames=1 --num-callers=6
// BUILD: gcc -O0
#include "support.h"

NOINLINE static void descend(int depth) {
  if (depth > 0) return descend(depth - 1);
  KEEP(malloc(10));  // EXPECT: DefinitelyLost bytes=30 blocks=3 in=main
}

int main(void) {
  for (int depth = 2; depth < 12; depth += 4) descend(depth);
  forget_pointers();
  return 0;
}
