// A pointer to a local outlives its thread. The stack's next thread, and a stack of the program's own, are in order.
// BUILD: {gcc,clang} {-O2,-O0} -pthread
// VALGRIND-DIFFERS: it also rejects the reuse of a stack that the program owns
#include <pthread.h>
#include <sys/mman.h>

#include "support.h"

static void* return_local(void* unused) {
  volatile long local[8192];  // far more than most threads use
  for (int index = 0; index < 64; index++) local[index] = index;
  CHECK(local[63] == 63);
  return (void*)OPAQUE(local);
}

static volatile long* run_thread(const pthread_attr_t* attributes) {
  pthread_t thread;
  void* result;
  CHECK(pthread_create(&thread, attributes, return_local, NULL) == 0 && pthread_join(thread, &result) == 0);
  return result;
}

int main(void) {
  KEEP(*run_thread(NULL));  // EXPECT: InvalidRead size=8
  *run_thread(NULL) = 1;    // EXPECT: InvalidWrite size=8

  enum { kSize = 1 << 18 };
  char* own = mmap(NULL, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, own, kSize);
  run_thread(&attributes);
  memset(OPAQUE(own), 1, kSize);
  return 0;
}
