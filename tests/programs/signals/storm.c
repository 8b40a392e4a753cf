// Integer, floating-point and allocating code gives the same result under a 200 microsecond timer.
#include <signal.h>
#include <sys/time.h>

#include "support.h"

static volatile sig_atomic_t ticks;

static void on_alarm(int number) {
  volatile double noise = ticks;
  noise = noise * noise + 1;
  ticks++;
}

NOINLINE static uint64_t compute(void) {
  unsigned __int128 wide = 1;
  double real = 1;
  for (int i = 1; i < 20000; i++) {
    wide = wide * 6364136223846793005U + i;
    real = real / 2 + i;
    if (i % 64 == 0) free(OPAQUE(malloc(i % 200)));
  }
  return (uint64_t)(wide >> 64) ^ (uint64_t)real;
}

int main(void) {
  const uint64_t calm = compute();
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  while (ticks < 300) CHECK(OPAQUE(compute()) == calm);
  signal(SIGALRM, SIG_IGN);
  printf("%lx\n", calm);
  return 0;
}
