// An overrun of a pool's block is described by that block, and not by a larger one that was there before.
// BUILD: gcc -O0
#include <valgrind/memcheck.h>

static char slab[256];

int main(void) {
  char* cell = slab + 64;
  VALGRIND_MAKE_MEM_NOACCESS(slab, sizeof slab);
  VALGRIND_MALLOCLIKE_BLOCK(cell, 48, 8, 0);
  VALGRIND_FREELIKE_BLOCK(cell, 8);
  cell[24] = 1;  // EXPECT: InvalidWrite says="inside a block of size 48 free'd"
  VALGRIND_MALLOCLIKE_BLOCK(cell, 16, 8, 0);
  cell[24] = 1;  // EXPECT: InvalidWrite says="block of size 16 alloc'd"
  VALGRIND_FREELIKE_BLOCK(cell, 8);
  return 0;
}
