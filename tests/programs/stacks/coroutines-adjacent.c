// Two coroutines on neighbouring heap stacks switch straight to each other with swapcontext.
// BUILD: gcc -O1
// VALGRIND-DIFFERS: it takes the switch for a change of frame
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { SIZE = 64 << 10 };
static ucontext_t home, fiber[2];

static void body(int me) {
  volatile int tally[4] = {me, 0, 0, 0};
  for (int turn = 1; turn < 4; turn++) {
    tally[turn] = tally[turn - 1] + 10;
    swapcontext(&fiber[me], &fiber[!me]);
    printf("fiber %d has %d\n", me, tally[turn]);
  }
}

int main(void) {
  void* stacks[2];
  for (int i = 0; i < 2; i++) {
    getcontext(&fiber[i]);
    fiber[i].uc_stack.ss_sp = stacks[i] = malloc(SIZE);
    fiber[i].uc_stack.ss_size = SIZE;
    fiber[i].uc_link = &home;
    makecontext(&fiber[i], (void (*)(void))body, 1, i);
  }
  swapcontext(&home, &fiber[0]);
  free(stacks[0]);
  free(stacks[1]);
  return 0;
}
