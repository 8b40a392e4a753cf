// A process made with clone3 and no fallback to clone.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it refuses clone3
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  struct clone_args args = {.exit_signal = SIGCHLD};
  long child = syscall(SYS_clone3, &args, sizeof args);
  if (child == 0) _exit(23);
  if (child < 0) return printf("clone3: %m\n"), 1;
  int status;
  waitpid(child, &status, 0);
  printf("child gave %d\n", WEXITSTATUS(status));
  return 0;
}
