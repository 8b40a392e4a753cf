// The only other thread ends while this one is suspended in vfork. The process goes on.
// EXIT: 7
// VALGRIND-DIFFERS: its vfork is a fork
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support.h"

static volatile int child_runs, worker;

static void* end_during_vfork(void* unused) {
  worker = gettid();
  while (!child_runs) sched_yield();
  return unused;
}

int main(void) {
  const int parent = getpid();
  pthread_t thread;
  int status;
  CHECK(pthread_create(&thread, NULL, end_during_vfork, NULL) == 0);
  while (worker == 0) sched_yield();
  if (vfork() == 0) {
    child_runs = 1;
    while (syscall(SYS_tgkill, parent, worker, 0) == 0) sched_yield();
    _exit(3);
  }
  CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 3 && pthread_join(thread, NULL) == 0);
  return 7;
}
