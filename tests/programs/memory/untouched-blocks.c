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
  static char* blocks[1001];
  for (int index = 0; index < 1000; index++) blocks[index] = OPAQUE(malloc(300000));
  blocks[1000] = OPAQUE(malloc(256 << 20));
  CHECK(status_mb("VmRSS:") - before < 50);
  DECIDE(blocks[500][100000]);  // EXPECT: UninitCondition
  KEEP(blocks[500][300000]);  // EXPECT: InvalidRead
  for (int index = 0; index <= 1000; index++) free(blocks[index]);
  CHECK(status_mb("VmRSS:") - before < 50);
  return 0;
}
