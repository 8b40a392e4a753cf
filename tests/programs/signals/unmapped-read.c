// A read of a page that has been unmapped.
// EXIT: SIGSEGV
#include <sys/mman.h>

#include "support.h"

int main(void) {
  volatile long* pages = mmap(NULL, 3 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap((void*)(pages + 512), 4096);
  // EXPECT: InvalidRead size=8 says="is not stack'd, malloc'd or (recently) free'd"
  // EXPECT: FatalSignal signal=SIGSEGV
  KEEP(pages[512]);
  return 0;
}
