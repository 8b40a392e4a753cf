// Indirect calls and jumps reach thousands of targets whose addresses end alike.
// BUILD: gcc -O2
#include <sys/mman.h>

#include "support.h"

NOINLINE static int jump_to(int (*function)(void)) { return function(); }

int main(void) {
  enum { kTargets = 3000, kStride = 65536 };
  unsigned char* code = mmap(NULL, (size_t)kTargets * kStride, PROT_READ | PROT_WRITE | PROT_EXEC,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (code == MAP_FAILED) SKIP("no writable code");
  for (size_t index = 0; index < kTargets; index++) {
    const uint64_t returns_index = 0xC300000000B8 | index << 8;
    memcpy(code + index * kStride, &returns_index, sizeof returns_index);
  }
  for (size_t call = 0; call < 8 * kTargets; call++) {
    int (*function)(void) = (int (*)(void))(code + call % kTargets * kStride);
    CHECK(function() == call % kTargets && jump_to(function) == call % kTargets);
  }
  return 0;
}
