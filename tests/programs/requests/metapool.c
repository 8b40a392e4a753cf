// A meta-pool's chunk takes its blocks along. Of nested blocks in a heap block, only the innermost can leak.
// VALGRIND-DIFFERS: it also reports the chunk that holds the two blocks as lost
#include <valgrind/memcheck.h>

#include "support.h"

static char* arena;
static char** volatile kept;

NOINLINE static void lose(void) {
  VALGRIND_MALLOCLIKE_BLOCK(arena + 1200, 30, 0, 1);  // EXPECT: DefinitelyLost bytes=30
}

int main(void) {
  arena = OPAQUE(malloc(4096));
  VALGRIND_MAKE_MEM_NOACCESS(arena, 4096);
  VALGRIND_CREATE_MEMPOOL_EXT(arena, 0, 0, VALGRIND_MEMPOOL_METAPOOL | VALGRIND_MEMPOOL_AUTO_FREE);
  VALGRIND_MEMPOOL_ALLOC(arena, arena + 64, 512);
  VALGRIND_MALLOCLIKE_BLOCK(arena + 128, 20, 0, 0);
  VALGRIND_MEMPOOL_FREE(arena, arena + 64);
  VALGRIND_FREELIKE_BLOCK(arena + 128, 0);  // EXPECT: InvalidFree

  VALGRIND_MEMPOOL_ALLOC(arena, arena + 1024, 512);
  kept = (char**)(arena + 1104);
  VALGRIND_MALLOCLIKE_BLOCK(kept, 8, 0, 0);
  *kept = malloc(5);
  lose();
  forget_pointers();
  return 0;
}
