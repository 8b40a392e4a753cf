// A child that shares its parent's memory goes on when the parent exits, is killed or executes another program.
// BUILD: gcc -O2
// ARGS: --child-silent-after-fork=yes
// VALGRIND-DIFFERS: it refuses such a clone
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "support.h"

static _Alignas(16) char stack[65536];
static int alive[2], news[2];

static int survive(void* unused) {
  char byte;
  close(alive[1]);
  CHECK(read(alive[0], &byte, 1) == 0);
  return write(news[1], "s", 1) != 1;
}

int main(void) {
  for (int ending = 0; ending < 3; ending++) {
    CHECK(pipe(news) == 0);
    if (fork() == 0) {
      CHECK(pipe2(alive, O_CLOEXEC) == 0 && clone(survive, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL) > 0);
      CHECK(execl("/", "/", NULL) == -1);
      if (ending == 1) raise(SIGTERM);
      if (ending == 2) execl("/bin/true", "true", NULL);
      _exit(0);
    }
    char byte;
    CHECK(close(news[1]) == 0 && wait(NULL) > 0 && read(news[0], &byte, 1) == 1 && close(news[0]) == 0);
  }
  return 0;
}
