// A performance counter's SIGTRAP comes at any moment, and is no fault of the instruction that it interrupts.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it takes the signal for a fault
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/syscall.h>

#include "support.h"

static volatile int ticks;
static void count(int number) { ticks++; }

int main(void) {
  signal(SIGTRAP, count);
  struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .config = PERF_COUNT_SW_TASK_CLOCK,
                                  .sample_period = 1000000, .sigtrap = 1, .remove_on_exec = 1, .exclude_kernel = 1};
  const int counter = syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
  if (counter < 0) SKIP("counters cannot send signals");
  while (ticks < 50) free(OPAQUE(malloc(10)));
  return close(counter);
}
