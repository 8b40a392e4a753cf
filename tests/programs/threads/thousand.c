// A thousand threads are alive at once, each with a block.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it allows 500 threads
#include <pthread.h>

#include "support.h"

enum { kThreads = 1000 };
static pthread_barrier_t gate;

static void* member(void* index) {
  long* block = OPAQUE(malloc(sizeof *block));
  *block = (long)index;
  pthread_barrier_wait(&gate);
  return block;
}

int main(void) {
  static pthread_t threads[kThreads];
  pthread_barrier_init(&gate, NULL, kThreads);
  for (long i = 0; i < kThreads; i++) CHECK(pthread_create(&threads[i], NULL, member, (void*)i) == 0);
  for (long i = 0; i < kThreads; i++) {
    void* block;
    CHECK(pthread_join(threads[i], &block) == 0 && *(long*)block == i);
    free(block);
  }
  return 0;
}
