// A block is allocated, freed and used by three different threads.
// LOG: Thread \d+
#include <pthread.h>

#include "support.h"

static void* release(void* block) {
  free(block);  // @free
  return OPAQUE(NULL);
}

static void* use(void* block) {
  KEEP(*(volatile int*)block);  // EXPECT: InvalidRead size=4 block=@alloc freed=@free
  return NULL;
}

int main(void) {
  pthread_t thread;
  void* block = malloc(12);  // @alloc
  CHECK(pthread_create(&thread, NULL, release, block) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(pthread_create(&thread, NULL, use, block) == 0 && pthread_join(thread, NULL) == 0);
  return 0;
}
