// Chunks of a pool are checked like blocks, until they are freed, trimmed or destroyed.
#include <sys/mman.h>
#include <valgrind/memcheck.h>

#include "support.h"

int main(void) {
  volatile char* pool = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  VALGRIND_MAKE_MEM_NOACCESS(pool, 4096);
  VALGRIND_CREATE_MEMPOOL(pool, 8, 0);
  CHECK(VALGRIND_MEMPOOL_EXISTS(pool));
  VALGRIND_MEMPOOL_ALLOC(pool, pool + 16, 10);  // @alloc
  VALGRIND_MEMPOOL_ALLOC(pool, pool + 128, 10);
  VALGRIND_MEMPOOL_ALLOC(pool, pool + 256, 10);
  DECIDE(pool[16]);  // EXPECT: UninitCondition
  pool[26] = 1;  // EXPECT: InvalidWrite block=@alloc says="0 bytes after a block of size 10"
  VALGRIND_MEMPOOL_FREE(pool, pool + 16);
  pool[16] = 1;  // EXPECT: InvalidWrite
  VALGRIND_MEMPOOL_TRIM(pool, pool, 200);
  pool[128] = 1;
  pool[256] = 1;  // EXPECT: InvalidWrite
  VALGRIND_DESTROY_MEMPOOL(pool);
  pool[128] = 1;  // EXPECT: InvalidWrite
  VALGRIND_MEMPOOL_ALLOC(pool, pool + 512, 10);  // EXPECT: InvalidPool
  return 0;
}
