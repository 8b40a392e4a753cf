// Fresh mappings are defined, and mremap takes definedness along.
#include <sys/mman.h>

#include "support.h"

int main(void) {
  volatile uint64_t* area = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  DECIDE(area[100]);
  area[1] = area[600] = undefined();
  void* place = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  area = mremap((void*)area, 8192, 1 << 20, MREMAP_MAYMOVE | MREMAP_FIXED, place);
  CHECK(area == place);
  DECIDE(area[0]);
  DECIDE(area[1]);  // EXPECT: UninitCondition
  CHECK(mmap(place, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == place);
  DECIDE(area[1]);
  DECIDE(area[600]);  // EXPECT: UninitCondition
  return 0;
}
