// Threads ask about the allocator's arena at once, before anything has set it up.
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

enum { kThreads = 4, kBytes = 50000 };

static pthread_barrier_t start;

static void* ask(void* unused) {
  pthread_barrier_wait(&start);
  if (mallinfo2().uordblks < kBytes || malloc_trim(0) != 0 || mallopt(M_MXFAST, 0) != 1) abort();
  return unused;
}

int main(void) {
  void* block = malloc(kBytes);
  pthread_t threads[kThreads];
  pthread_barrier_init(&start, NULL, kThreads);
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, ask, NULL);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  free(block);
  return 0;
}
