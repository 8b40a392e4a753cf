// One block of each kind, and the summary.
// ARGS: --show-leak-kinds=all
// LOG: definitely lost: 16 bytes in 1 blocks
// LOG: indirectly lost: 24 bytes in 1 blocks
// LOG: possibly lost: 40 bytes in 1 blocks
// LOG: still reachable: 56 bytes in 1 blocks
// LOG: ERROR SUMMARY: 2 errors from 2 contexts
#include "support.h"

char* volatile interior;
char* volatile start;

NOINLINE static void allocate(void) {
  void* volatile* head = OPAQUE(malloc(16));  // EXPECT: DefinitelyLost bytes=40 says="(16 direct, 24 indirect)"
  *head = malloc(24);  // EXPECT: IndirectlyLost bytes=24 blocks=1
  interior = (char*)calloc(1, 40) + 12;  // EXPECT: PossiblyLost bytes=40
  start = malloc(56);  // EXPECT: StillReachable bytes=56
}

int main(void) {
  allocate();
  forget_pointers();
  return 0;
}
