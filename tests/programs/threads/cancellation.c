// Cancelling a blocked thread and a spinning one runs their cleanup handlers.
#include <pthread.h>
#include <semaphore.h>

#include "support.h"

static sem_t started;

static void* linger(void* spins) {
  pthread_cleanup_push(free, malloc(30));
  if (spins) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  sem_post(&started);
  for (;;) {
    if (!OPAQUE(spins)) pause();
  }
  pthread_cleanup_pop(0);
}

int main(void) {
  sem_init(&started, 0, 0);
  for (long spins = 0; spins < 2; spins++) {
    pthread_t thread;
    void* result;
    pthread_create(&thread, NULL, linger, (void*)spins);
    sem_wait(&started);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
  }
  return 0;
}
