// An address on another thread's stack is described as such, and that stack holds blocks at exit.
// ARGS: --show-leak-kinds=definite
#include <pthread.h>
#include <semaphore.h>

#include "support.h"

static sem_t published;
static void* volatile exposed;

static void* hold(void* unused) {
  void* volatile block = malloc(123);
  exposed = (void*)&block;
  sem_post(&published);
  for (;;) pause();
}

int main(void) {
  pthread_t thread;
  sem_init(&published, 0, 0);
  pthread_create(&thread, NULL, hold, NULL);
  sem_wait(&published);
  free(exposed);  // EXPECT: InvalidFree says="is on thread 2's stack"
  return 0;
}
