// Buffers of some tens of kilobytes take next to no memory while they are unwritten, and are checked as ever.
// BUILD: gcc -O1
#include "resident.h"

int main(void) {
  enum { kCount = 10000, kSize = 64 << 10 };
  static char* blocks[kCount];
  const long before = status_mb("VmRSS:");
  for (int index = 0; index < kCount; index++) blocks[index] = OPAQUE(malloc(kSize));
  CHECK(status_mb("VmRSS:") - before < 100);
  memset(blocks[9000], 1, 1000);
  DECIDE(blocks[9000][999]);
  DECIDE(blocks[9000][1000]);  // EXPECT: UninitCondition
  KEEP(blocks[9001][kSize]);  // EXPECT: InvalidRead says="0 bytes after"
  for (int index = 0; index < kCount; index++) free(blocks[index]);
  CHECK(status_mb("VmRSS:") - before < 100);
  KEEP(blocks[kCount - 1][5]);  // EXPECT: InvalidRead says="free'd"
  return 0;
}
