// A program's own allocator announces its blocks.
#include <sys/mman.h>
#include <valgrind/memcheck.h>

#include "support.h"

NOINLINE static void lose(char* arena) {
  VALGRIND_MALLOCLIKE_BLOCK(arena + 1024, 50, 16, 1);  // EXPECT: DefinitelyLost bytes=50
}

int main(void) {
  char* arena = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  VALGRIND_MAKE_MEM_NOACCESS(arena, 4096);
  volatile char* p = arena + 64;
  VALGRIND_MALLOCLIKE_BLOCK(p, 20, 16, 0);  // @alloc
  DECIDE(p[0]);  // EXPECT: UninitCondition
  p[20] = 1;  // EXPECT: InvalidWrite block=@alloc says="0 bytes after a block of size 20"
  VALGRIND_RESIZEINPLACE_BLOCK(p, 20, 30, 16);
  p[29] = 1;
  VALGRIND_FREELIKE_BLOCK(p, 16);  // @free
  KEEP(p[1]);  // EXPECT: InvalidRead freed=@free
  VALGRIND_FREELIKE_BLOCK(p, 16);  // EXPECT: InvalidFree
  lose(arena);
  forget_pointers();
  return 0;
}
