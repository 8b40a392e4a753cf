// Threads hand half-filled blocks to each other through atomics, under a 200 microsecond timer.
// BUILD: {gcc,clang} -O2
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "support.h"

enum { kThreads = 4,
       kSlots = 8,
       kRounds = 30000 };
static _Atomic(long*) slots[kSlots];
static atomic_long made, seen, ticks;

static void on_alarm(int number) { ticks++; }

static void consume(long* block) {
  if (block == NULL) return;
  CHECK(block[2] == ~block[0]);
  seen += block[0];
  free(block);
}

static void* exchange(void* unused) {
  for (long i = 0; i < kRounds; i++) {
    long* block = malloc((3 + i % 9) * sizeof *block);
    block[0] = i;
    block[2] = ~i;
    made += i;
    consume(atomic_exchange(&slots[i % kSlots], block));
  }
  return NULL;
}

int main(void) {
  pthread_t threads[kThreads];
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (int i = 0; i < kThreads; i++) pthread_create(&threads[i], NULL, exchange, NULL);
  for (int i = 0; i < kThreads; i++) pthread_join(threads[i], NULL);
  while (ticks == 0) pause();
  signal(SIGALRM, SIG_IGN);
  for (int i = 0; i < kSlots; i++) consume(slots[i]);
  CHECK(made == seen);
  return 0;
}
