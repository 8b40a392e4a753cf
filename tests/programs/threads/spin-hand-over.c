// Two threads take 10,000 turns by spinning.
// BUILD: gcc -O2
#include <pthread.h>
#include <stdatomic.h>

#include "support.h"

enum { kTurns = 10000 };
static atomic_int turn;

static void* play(void* side) {
  for (int mine = (long)side; mine < kTurns; mine += 2) {
    // The rare sleep is for a busy host that gives both threads one processor. A yield would hand a whole time
    // slice to another process.
    for (int spins = 1; turn != mine; spins++) {
      if (spins % 20000 == 0) usleep(1);
    }
    turn = mine + 1;
  }
  return NULL;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, play, (void*)1);
  play((void*)0);
  pthread_join(other, NULL);
  CHECK(turn == kTurns);
  return 0;
}
