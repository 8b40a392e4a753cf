// mremap grows, moves and shrinks; MADV_DONTNEED gives defined zeros; bad requests fail as natively.
// VALGRIND-DIFFERS: MADV_DONTNEED leaves bytes undefined
#include <errno.h>
#include <sys/mman.h>

#include "support.h"

int main(void) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  volatile char* area = mmap(NULL, 4096, PROT_READ | PROT_WRITE, flags, -1, 0);
  area[0] = 9;
  for (size_t size = 4096; size < 1 << 28; size *= 4) {
    area = mremap((void*)area, size, size * 4, MREMAP_MAYMOVE);
    CHECK(area != MAP_FAILED && area[0] == 9 && area[size * 4 - 1] == 0);
  }
  CHECK(mremap((void*)area, 1 << 28, 8192, 0) == area);
  area[4096] = undefined();
  CHECK(madvise((void*)(area + 4096), 4096, MADV_DONTNEED) == 0 && area[4096] == 0 && area[0] == 9);
  CHECK(mmap((void*)area, 4096, PROT_READ, flags | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED && errno == EEXIST);
  CHECK(munmap((void*)(area + 1), 4096) == -1 && errno == EINVAL);
  CHECK(mmap(NULL, 0, PROT_READ, flags, -1, 0) == MAP_FAILED && errno == EINVAL);
  CHECK((uintptr_t)mmap(NULL, 4096, PROT_READ, flags | MAP_32BIT, -1, 0) < 1UL << 31);
  return 0;
}
