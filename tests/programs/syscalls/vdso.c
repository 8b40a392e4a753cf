// What the vDSO stores is defined, and time goes forward.
#include <sched.h>
#include <sys/time.h>
#include <time.h>

#include "support.h"

int main(void) {
  struct timespec first, second;
  struct timeval now;
  unsigned cpu;
  CHECK(clock_gettime(CLOCK_MONOTONIC, &first) == 0 && usleep(1000) == 0);
  CHECK(clock_gettime(CLOCK_MONOTONIC, &second) == 0);
  CHECK(second.tv_sec > first.tv_sec || second.tv_nsec > first.tv_nsec);
  CHECK(gettimeofday(&now, NULL) == 0 && labs(time(NULL) - now.tv_sec) < 60);
  CHECK(getcpu(&cpu, NULL) == 0 && cpu < 100000);
  return 0;
}
