// The code cache is recycled again and again under threads that spin, sleep, recurse and take signals.
// BUILD: gcc -O2
// ARGS: --code-cache-size=524288 --stats=yes
// LOG: [1-9]\d+ flushes
// VALGRIND-DIFFERS: the option is mylna's
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "support.h"

enum { kSteps = 4000, kRounds = 3 };
static atomic_int done, ticks;

NOINLINE static long long_path(void) {
  long count = 0;
  __asm__ volatile(".rept %c1; incq %0; jmp 1f; ud2; 1:; .endr" : "+m"(count) : "i"(kSteps));
  return count;
}

// The frames below the long path return into code that has been dropped meanwhile.
NOINLINE static long descend(int depth) { return depth == 0 ? long_path() : OPAQUE(descend(depth - 1)) + 1; }

static void* work(void* unused) {
  for (int round = 0; round < kRounds; round++) {
    long* block = OPAQUE(malloc(sizeof *block));
    *block = descend(50);
    CHECK(*block == kSteps + 50);
    free(block);
  }
  return NULL;
}

static void* spin(void* unused) {
  while (!done) {
  }
  return NULL;
}

static void* doze(void* unused) {
  while (!done) usleep(1000);
  return NULL;
}

static void tick(int signal) { ticks++; }

int main(void) {
  signal(SIGALRM, tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  void* (*const bodies[])(void*) = {work, work, work, spin, doze};
  pthread_t threads[5];
  for (int i = 0; i < 5; i++) CHECK(pthread_create(&threads[i], NULL, bodies[i], NULL) == 0);
  for (int i = 0; i < 5; i++) {
    done = i >= 3;
    pthread_join(threads[i], NULL);
  }
  return 0;
}
