// Keeps many threads alive at once, each with a stack of the usual 8 MiB and a block.
// usage: many_threads COUNT
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_barrier_t gate;

static void* member(void* index) {
  long* block = malloc(sizeof *block);
  *block = (long)index;
  pthread_barrier_wait(&gate);
  return block;
}

int main(int argc, char** argv) {
  const long count = argc > 1 ? atol(argv[1]) : 100;
  pthread_t* ids = calloc(count, sizeof *ids);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 8 << 20);
  pthread_barrier_init(&gate, NULL, count);
  for (long i = 0; i < count; i++) {
    if (pthread_create(&ids[i], &attributes, member, (void*)i) != 0) return 2;
  }
  long sum = 0;
  for (long i = 0; i < count; i++) {
    void* block;
    pthread_join(ids[i], &block);
    sum += *(long*)block;
    free(block);
  }
  free(ids);
  printf("%ld\n", sum);
}
