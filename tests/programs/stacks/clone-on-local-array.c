// A child's stack may be one of its parent's locals. The parent's frames below it stay defined.
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "support.h"

static int child(void* value) { return *(int*)value; }

NOINLINE static void run_child(char* top, int flags) {
  int value = 7, status = 0;
  const pid_t pid = clone(child, top, flags | SIGCHLD, &value);
  CHECK(waitpid(pid, &status, 0) == pid && WEXITSTATUS(status) == 7);
}

int main(void) {
  _Alignas(16) char stack[16384];
  run_child(stack + sizeof stack, CLONE_VM | CLONE_VFORK);
  run_child(stack + sizeof stack, 0);
  return 0;
}
