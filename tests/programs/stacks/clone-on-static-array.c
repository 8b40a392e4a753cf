// The locals of a task are undefined, though clone is told only the top of a stack that began as zeros.
// BUILD: gcc -O1
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "support.h"

static char stack[1 << 18];

static int body(void* unused) {
  volatile int values[1000];
  DECIDE(values[OPAQUE(3)]);  // EXPECT: UninitCondition
  return 0;
}

int main(void) {
  const pid_t child = clone(body, stack + sizeof stack / 2, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
  CHECK(waitpid(child, NULL, 0) == child);
  return 0;
}
