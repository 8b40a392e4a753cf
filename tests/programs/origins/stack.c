// A value from a frame that has returned names that frame's function.
// ARGS: --track-origins=yes
#include "support.h"

NOINLINE static void forgetful(long* result) {
  volatile long values[40];
  *result = values[OPAQUE(20)];
}

int main(void) {
  static long result;
  forgetful(&result);
  DECIDE(*OPAQUE(&result));  // EXPECT: UninitCondition says="created by a stack allocation" says=": forgetful ("
  return 0;
}
