// Only the chosen kinds of leak count as errors.
// ARGS: --errors-for-leak-kinds=reachable --show-leak-kinds=definite,reachable --error-exitcode=9
// LOG: ERROR SUMMARY: 1 errors from 1 contexts
// EXIT: 9
#include "support.h"

void* volatile held;

NOINLINE static void allocate(void) {
  held = malloc(3);  // EXPECT: DefinitelyLost
  held = malloc(5);  // EXPECT: StillReachable
}

int main(void) {
  allocate();
  forget_pointers();
  return 0;
}
