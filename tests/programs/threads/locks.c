// Mutexes, thread-local storage and keys' destructors under contention.
#include <pthread.h>

#include "support.h"

enum { kThreads = 4,
       kRounds = 5000 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t key;
static __thread long own = 7;
static long guarded, atomic;

static void* work(void* unused) {
  pthread_setspecific(key, malloc(20));
  for (int i = 0; i < kRounds; i++) {
    pthread_mutex_lock(&lock);
    guarded++;
    pthread_mutex_unlock(&lock);
    __atomic_fetch_add(&atomic, 1, __ATOMIC_RELAXED);
    own++;
  }
  return (void*)own;
}

int main(void) {
  pthread_t threads[kThreads];
  pthread_key_create(&key, free);
  for (int i = 0; i < kThreads; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < kThreads; i++) {
    void* result;
    CHECK(pthread_join(threads[i], &result) == 0 && (long)result == 7 + kRounds);
  }
  printf("%ld %ld %ld\n", guarded, atomic, own);
  return 0;
}
