// Under a timer that is faster than the delivery of a signal the program still advances, in system calls and in
// plain code, and the ticks go on. None comes after the timer has been stopped.
// BUILD: gcc -O2
// MEMCHECK-ONLY: on a slow host such a timer starves a native program
// VALGRIND-DIFFERS: it polls for signals
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "support.h"

static volatile int ticks;
static timer_t timer;

static void count(int number) { ticks++; }
static void count_and_rearm(int number) {
  ticks++;
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL);
}

static void work(void) {
  for (int call = 0; call < 5000; call++) getppid();
  for (int i = 0; i < 1000000; i++) KEEP(i);
  for (const int seen = ticks; ticks < seen + 20;) continue;
}

int main(void) {
  for (int round = 0; round < 2; round++) {
    const int flags = round == 0 ? 0 : SA_NODEFER;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count, .sa_flags = flags}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5}, {0, 5}}, NULL);
    work();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    const int last = ticks;
    raise(SIGALRM);
    CHECK(ticks == last + 1);
    signal(SIGALRM, SIG_DFL);
    usleep(2000);
  }
  signal(SIGALRM, count_and_rearm);
  CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
  raise(SIGALRM);
  work();
  return timer_delete(timer);
}
