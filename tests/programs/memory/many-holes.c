// Ten times the mappings among holes that are too small cost far less than a hundred times as much, under a limit
// on memory too.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: its table of mappings is an array
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "support.h"

static void* map(size_t size) { return mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

static clock_t cost_of(int count) {
  const clock_t start = clock();
  char* area = map(count * 8192L);
  for (int i = 0; i < count; i++) CHECK(munmap(area + i * 8192L, 4096) == 0);
  for (int i = 0; i < count; i++) CHECK(map(8192) != MAP_FAILED);
  return clock() - start;
}

int main(void) {
  setrlimit(RLIMIT_AS, &(struct rlimit){1L << 36, 1L << 36});
  const clock_t small = cost_of(2000), large = cost_of(20000);
  CHECK(large < 40 * small + CLOCKS_PER_SEC / 2);
  return 0;
}
