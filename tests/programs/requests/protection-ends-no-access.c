// mprotect makes usable what the program has marked as unaddressable. malloc's red zones stay.
// VALGRIND-DIFFERS: it opens red zones too
#include <malloc.h>
#include <sys/mman.h>
#include <valgrind/memcheck.h>

#include "support.h"

static void cycle(char* pages, size_t size) {
  VALGRIND_MAKE_MEM_NOACCESS(pages, size);
  CHECK(mprotect(pages, size, PROT_NONE) == 0 && mprotect(pages, size, PROT_READ | PROT_WRITE) == 0);
  DECIDE(pages[0] | pages[size - 1]);
}

int main(void) {
  char* area = mmap(NULL, 8 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cycle(area, 8 << 20);
  area[0] = undefined();
  VALGRIND_MAKE_MEM_NOACCESS(area + 8192, 1);
  cycle(area + 4096, 4096);
  CHECK(mprotect(area, 4096, PROT_READ) == 0);
  DECIDE(area[0]);                    // EXPECT: UninitCondition
  KEEP(*(volatile char*)(area + 8192));  // EXPECT: InvalidRead

  char* block = OPAQUE(memalign(4096, 5000));
  cycle(block, 4096);
  CHECK(mprotect(block, 8192, PROT_READ | PROT_WRITE) == 0);
  KEEP(*(volatile char*)(block + 5000));  // EXPECT: InvalidRead
  free(block);
  return 0;
}
