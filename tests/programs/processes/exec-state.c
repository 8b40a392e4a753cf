// exec passes on the mask, ignored signals, arguments and environment, and only the program's descriptors.
// VALGRIND-DIFFERS: executing /proc/self/exe starts its tool
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "support.h"

int main(int argc, char** argv) {
  sigset_t set;
  if (argc > 1) {
    sigprocmask(SIG_BLOCK, NULL, &set);
    printf("%s %s %s %d\n", argv[0], argv[1], environ[0], environ[1] == NULL);
    printf("%d %d %d\n", sigismember(&set, SIGSEGV), sigismember(&set, SIGUSR1), signal(SIGUSR2, SIG_DFL) == SIG_IGN);
    for (int fd = 3; fd < 1100; fd++) CHECK(fcntl(fd, F_GETFD) == -1);
    return 0;
  }
  sigemptyset(&set);
  sigaddset(&set, SIGSEGV);
  sigprocmask(SIG_BLOCK, &set, NULL);
  signal(SIGUSR2, SIG_IGN);
  if (fork() == 0) {
    execle("/proc/self/exe", "renamed", "a b", NULL, (char*[]){"ONLY=this", NULL});
    _exit(1);
  }
  int status;
  CHECK(wait(&status) > 0 && status == 0);
  return 0;
}
