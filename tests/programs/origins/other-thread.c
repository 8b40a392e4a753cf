// A local that is passed to another thread keeps its function as its origin.
// ARGS: --track-origins=yes
#include <pthread.h>

#include "support.h"

static volatile int lender_waits;

static void* borrow(void* value) {
  while (!lender_waits) usleep(1000);
  DECIDE(*(volatile int*)value);  // EXPECT: UninitCondition says=": lend ("
  return NULL;
}

NOINLINE static void wait_for(pthread_t thread) {
  lender_waits = 1;
  CHECK(pthread_join(thread, NULL) == 0);
}

NOINLINE static void lend(void) {
  int value;
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, borrow, OPAQUE(&value)) == 0);
  wait_for(thread);
  KEEP(0);
}

int main(void) {
  lend();
  return 0;
}
