// A vector is shifted by the count in its own lowest word, and its upper half is undefined.
// BUILD: gcc -O2 -mavx2
// NEEDS: avx2
#include "support.h"

#define SHIFT(instruction, from, to) \
  __asm__ volatile("vmovdqu %1, %%ymm1;" instruction "; vmovdqu %%ymm2, %0; vzeroupper" : "=m"(to) : "m"(from) : "xmm1", "xmm2")

int main(void) {
  uint64_t in[4] = {1, 0, undefined(), 6}, out[4];
  SHIFT("vpsllq %%xmm1, %%ymm1, %%ymm2", in, out);
  CHECK(out[0] == 2 && out[3] == 12);
  DECIDE(out[2]);  // EXPECT: UninitCondition
  SHIFT("vpsraw %%xmm1, %%ymm1, %%ymm2", in, out);
  CHECK(out[0] == 0 && out[3] == 3);
  DECIDE(out[2]);  // EXPECT: UninitCondition
  return 0;
}
