// --child-silent-after-fork hides the child's errors, and not the parent's.
// ARGS: --child-silent-after-fork=yes
#include <sys/wait.h>

#include "support.h"

int main(void) {
  if (fork() == 0) {
    DECIDE(undefined());
    _exit(0);
  }
  wait(NULL);
  DECIDE(undefined() & 1);  // EXPECT: UninitCondition
  return 0;
}
