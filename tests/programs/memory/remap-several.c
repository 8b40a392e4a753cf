// One mremap moves several mappings. Each keeps its protection and definedness, and a gap leaves what was there.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it moves one mapping at a time
#include <sys/mman.h>

#include "support.h"

enum { kPage = 4096, kSize = 4 * kPage };

int main(void) {
  char* from = mmap(NULL, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* to = mmap(NULL, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int ends[2];
  CHECK(pipe(ends) == 0);
  from[kPage] = 'm', from[3 * kPage] = undefined(), to[2 * kPage] = 'k';
  mprotect(from, kPage, PROT_NONE);
  munmap(from + 2 * kPage, kPage);
  if (mremap(from, kSize, kSize, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to) SKIP("mremap moves one mapping at a time");
  CHECK(write(ends[1], to + kPage, 2 * kPage) == 2 * kPage && to[kPage] == 'm' && to[2 * kPage] == 'k');
  CHECK(write(ends[1], to, 1) == -1);  // EXPECT: InvalidBuffer param=write(buf)
  DECIDE(to[3 * kPage]);               // EXPECT: UninitCondition
  return 0;
}
