// A program's limits on its own memory hold for it and for what it executes, and do not starve the runtime.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: its own memory counts against the limit
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support.h"

enum { kLimit = 256 << 20 };

static void* map(size_t size, int protection) {
  return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void* allocate(void* unused) { return OPAQUE(calloc(1, 16 << 20)); }

int main(void) {
  CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){kLimit, kLimit}) == 0);
  CHECK(map(kLimit, PROT_WRITE) == MAP_FAILED && munmap(map(kLimit, PROT_NONE), kLimit) == 0);
  struct rlimit limit = {kLimit, kLimit};
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0 && getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == kLimit);
  CHECK(map(kLimit, PROT_NONE) == MAP_FAILED && OPAQUE(malloc(kLimit)) == NULL);

  pthread_t thread;
  void* block = NULL;
  pthread_attr_t small_stack;  // the default follows the limit on the main stack
  CHECK(pthread_attr_init(&small_stack) == 0 && pthread_attr_setstacksize(&small_stack, 1 << 20) == 0);
  CHECK(pthread_create(&thread, &small_stack, allocate, NULL) == 0 && pthread_join(thread, &block) == 0 && block);
  free(block);
  CHECK(system("test $(ulimit -v) = 262144") == 0);
  return 0;
}
