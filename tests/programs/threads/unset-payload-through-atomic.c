// Undefined bits pass from one thread to another through an atomic word, and are still found.
// BUILD: gcc {-O2,-O0}
#include <pthread.h>
#include <stdatomic.h>

#include "support.h"

static _Atomic uint64_t exchanged, released, *counter;

static void* publish(void* unused) {
  atomic_store(&exchanged, blur(5UL << 32, UINT32_MAX));
  atomic_store_explicit(&released, blur(6UL << 32, UINT32_MAX), memory_order_release);
  atomic_fetch_add(counter, 1);
  return unused;
}

int main(void) {
  pthread_t thread;
  counter = malloc(sizeof *counter);
  pthread_create(&thread, NULL, publish, NULL);
  pthread_join(thread, NULL);
  CHECK(atomic_load(&exchanged) >> 32 == 5 && atomic_load(&released) >> 32 == 6);
  DECIDE((uint32_t)exchanged);                      // EXPECT: UninitCondition
  DECIDE((uint32_t)atomic_exchange(&released, 0));  // EXPECT: UninitCondition
  DECIDE(atomic_fetch_sub(counter, 1));             // EXPECT: UninitCondition
  free(counter);
  return 0;
}
