// Of two threads that free or reallocate a block at the same moment, exactly one is wrong, and the heap stays sound.
// BUILD: gcc -O1
// ARGS: --freelist-vol=500000
// LOG: ERROR SUMMARY: 2000 errors
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "support.h"

enum { kBlocks = 2000 };
static char* blocks[kBlocks];
static atomic_int arrived;

static void* release_all(void* unused) {
  for (int index = 0; index < kBlocks; index++) {
    arrived++;
    for (int spins = 0; arrived < 2 * (index + 1); spins++)
      if (spins > 2000) sched_yield();
    if (index % 2 == 0) free(blocks[index]);  // EXPECT: InvalidFree says="size 32 free'd"
    if (index % 2 == 1) free(realloc(blocks[index], 48));  // EXPECT: InvalidFree says="size 32 free'd"
  }
  return unused;
}

int main(void) {
  for (int index = 0; index < kBlocks; index++) blocks[index] = malloc(32);
  pthread_t other;
  pthread_create(&other, NULL, release_all, NULL);
  release_all(NULL);
  pthread_join(other, NULL);
  for (int index = 0; index < 1000; index++) free(OPAQUE(malloc(1000)));
  static int* again[3 * kBlocks];
  for (int index = 0; index < 3 * kBlocks; index++) *(again[index] = malloc(32)) = index;
  for (int index = 0; index < 3 * kBlocks; index++) CHECK(*OPAQUE(again[index]) == index);
  return 0;
}
