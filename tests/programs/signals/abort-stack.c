// abort's stack passes through libc.
// EXIT: SIGABRT
#include "support.h"

NOINLINE static void give_up(void) {
  abort();  // EXPECT: FatalSignal signal=SIGABRT in=abort via=@call
}

int main(void) {
  give_up();  // @call
}
