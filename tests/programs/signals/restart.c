// A blocked read is restarted with SA_RESTART, and fails with EINTR without it.
#include <errno.h>
#include <signal.h>
#include <sys/time.h>

#include "support.h"

static int ends[2];
static volatile sig_atomic_t ticks, feeds;

static void on_alarm(int number) {
  if (feeds && ++ticks == 3) KEEP(write(ends[1], "x", 1));
}

int main(void) {
  char byte;
  CHECK(pipe(ends) == 0);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
  CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
  feeds = 1;
  CHECK(read(ends[0], &byte, 1) == 1 && byte == 'x');
  signal(SIGALRM, SIG_IGN);
  return 0;
}
