// Blocks take next to no memory until they are touched, even once threads have touched others in many places.
// BUILD: gcc -O1
#include <pthread.h>

#include "resident.h"

static void* touch_sparsely(void* unused) {
  // Each of these takes a piece of shadow, and there are enough that they are joined on the way.
  static char* blocks[10];
  for (int index = 0; index < 10; index++) {
    char* block = blocks[index] = malloc(16 << 20);
    for (long offset = 0; offset < 16 << 20; offset += 1 << 16) OPAQUE(block)[offset] = 1;
  }
  for (long offset = 0; offset < 16 << 20; offset += 1 << 16) CHECK(blocks[0][offset] == 1);
  DECIDE(blocks[0][(1 << 20) + 1]);  // EXPECT: UninitCondition
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, touch_sparsely, NULL);
  pthread_join(thread, NULL);
  const long before = status_mb("VmRSS:");
  // More of them than may each have a mapping for their shadow, and of each size that is handled in its own way.
  enum { kCount = 17000 };
  static char* blocks[kCount];
  for (int index = 1; index < kCount; index++) blocks[index] = OPAQUE(malloc(index % 100 == 0 ? 1 << 20 : 140000));
  blocks[0] = OPAQUE(malloc(256 << 20));
  CHECK(status_mb("VmRSS:") - before < 100);
  DECIDE(blocks[501][100000]);  // EXPECT: UninitCondition
  KEEP(blocks[501][140000]);  // EXPECT: InvalidRead
  KEEP(blocks[900][-1]);  // EXPECT: InvalidRead
  for (int index = 0; index < kCount; index++) free(blocks[index]);
  CHECK(status_mb("VmRSS:") - before < 100);
  KEEP(blocks[kCount - 1][5]);  // EXPECT: InvalidRead
  return 0;
}
