// Memory that was freed in one size serves the next, from small blocks to large ones and back.
// BUILD: gcc -O1
// ARGS: --freelist-vol=1000000
#include "resident.h"

enum { kLiveMb = 40 };

static void fill_and_free(long size) {
  static char* blocks[kLiveMb * 1000];
  const long count = (kLiveMb << 20) / size;
  for (long index = 0; index < count; index++) blocks[index] = memset(malloc(size), (char)index, size);
  for (long index = 0; index < count; index++) {
    CHECK(blocks[index][0] == (char)index && blocks[index][size - 1] == (char)index);
    free(blocks[index]);
  }
}

int main(void) {
  const long before = status_mb("VmRSS:");
  for (long size = 1100; size < 2000000; size *= 3) fill_and_free(size);
  fill_and_free(2000);
  // The blocks, as much again for their shadow, and what is kept at hand.
  CHECK(status_mb("VmHWM:") - before < 4 * kLiveMb);
  return 0;
}
