// A large block that is freed while it is locked leaves nothing behind for calloc.
#include <sys/mman.h>

#include "support.h"

int main(void) {
  enum { kSize = 2 << 20 };
  for (int round = 0; round < 40; round++) {
    char* block = OPAQUE(calloc(1, kSize));
    CHECK(block[10000] == 0 && block[kSize / 2] == 0);
    if (mlock(block, 16384) != 0) SKIP("this host does not allow locking memory");
    memset(block, 1, kSize);
    free(OPAQUE(block));
  }
  return 0;
}
