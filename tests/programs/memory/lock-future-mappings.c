// After mlockall(MCL_FUTURE) a new mapping is filled and locked, until munlockall.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: its own memory is locked too
#include <sys/mman.h>

#include "support.h"

static int is_new_page_locked(void) {
  unsigned char resident;
  char* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) SKIP("no memory may be locked");
  CHECK(mincore(page, 4096, &resident) == 0 && (resident & 1) == (madvise(page, 4096, MADV_DONTNEED) != 0));
  return resident & 1;
}

int main(void) {
  if (mlockall(MCL_FUTURE) != 0) SKIP("no memory may be locked");
  CHECK(is_new_page_locked() && munlockall() == 0 && !is_new_page_locked());
  return 0;
}
