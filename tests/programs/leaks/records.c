// Blocks with one stack make one loss record, and records come smallest first.
// LOG: 30 bytes in 3 blocks are definitely lost in loss record 1 of 2
// LOG: 1,000 bytes in 100 blocks are definitely lost in loss record 2 of 2
#include "support.h"

NOINLINE static void lose(int count) {
  for (int i = 0; i < OPAQUE(count); i++) {
    // EXPECT: DefinitelyLost blocks=100 via=@many
    // EXPECT: DefinitelyLost blocks=3 via=@few
    KEEP(malloc(10));
  }
}

int main(void) {
  lose(100);  // @many
  lose(3);  // @few
  forget_pointers();
  return 0;
}
