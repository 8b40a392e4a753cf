// A fault's signal that is sent while it is blocked behaves like any other: it counts once, cuts no wait short, ends a
// sigsuspend that admits it, and is discarded when it becomes ignored.
// VALGRIND-DIFFERS: it queues each one
#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "support.h"

static volatile int caught[NSIG];
static void count(int number) { caught[number]++; }

static void send_soon(int number) {
  timer_t timer;
  CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number}, &timer) == 0);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000000}, NULL) == 0);
}

int main(void) {
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
  sigset_t blocked, none;
  sigemptyset(&none);
  sigemptyset(&blocked);
  signal(SIGUSR1, count);
  for (int i = 0; i < 5; i++) signal(faults[i], count), sigaddset(&blocked, faults[i]);
  sigprocmask(SIG_BLOCK, &blocked, NULL);

  for (int i = 0; i < 50; i++) raise(faults[i % 5]);
  raise(SIGUSR1);
  CHECK(caught[SIGUSR1] == 1 && caught[SIGSEGV] == 0);
  CHECK(sigsuspend(&none) == -1 && errno == EINTR);
  sigprocmask(SIG_UNBLOCK, &blocked, NULL);
  for (int i = 0; i < 5; i++) CHECK(caught[faults[i]] == 1);
  sigprocmask(SIG_BLOCK, &blocked, NULL);

  send_soon(SIGFPE);
  CHECK(nanosleep(&(struct timespec){0, 60000000}, NULL) == 0);
  CHECK(sigwaitinfo(&blocked, NULL) == SIGFPE);
  send_soon(SIGBUS);
  CHECK(sigsuspend(&none) == -1 && caught[SIGBUS] == 2);

  raise(SIGTRAP);
  signal(SIGTRAP, SIG_IGN);
  signal(SIGTRAP, count);
  sigprocmask(SIG_UNBLOCK, &blocked, NULL);
  CHECK(caught[SIGTRAP] == 1);
  return 0;
}
