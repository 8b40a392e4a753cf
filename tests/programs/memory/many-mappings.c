// 40,000 separate mappings.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it is too slow with so many mappings
#include <sys/mman.h>

#include "support.h"

int main(void) {
  enum { kCount = 40000 };
  static char* pages[kCount];
  for (int i = 0; i < kCount; i++) {
    // Alternating permissions keep the kernel from merging them.
    pages[i] = mmap(NULL, 4096, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages[i] != MAP_FAILED);
    if (i % 100 == 0) pages[i][7] = 1;
  }
  for (int i = 0; i < kCount; i++) CHECK((i % 50 != 0 || pages[i][7] == (i % 100 == 0)) && munmap(pages[i], 4096) == 0);
  return 0;
}
