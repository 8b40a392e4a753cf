// A process made with clone3 and no fallback to clone.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it refuses clone3
#include <errno.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support.h"

int main(void) {
  struct clone_args args = {.exit_signal = SIGCHLD};
  long child = syscall(SYS_clone3, &args, sizeof args);
  if (child == 0) _exit(23);
  if (child < 0 && (errno == ENOSYS || errno == EPERM)) SKIP("clone3 is not available");
  CHECK(child > 0);
  int status;
  waitpid(child, &status, 0);
  printf("child gave %d\n", WEXITSTATUS(status));
  return 0;
}
