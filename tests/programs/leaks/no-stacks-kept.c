// Without stacks of allocations, the blocks of one kind make one record.
// BUILD: gcc -O2
// ARGS: --keep-stacktraces=free
// EXPECT-ANYWHERE: DefinitelyLost bytes=30 blocks=2
// LOG: loss record 1 of 1\n==\d+==    at 0x0: \?\?\?\n==\d+== \n
#include "support.h"

int main(void) {
  KEEP(malloc(10));
  KEEP(calloc(2, 10));
  forget_pointers();
  return 0;
}
