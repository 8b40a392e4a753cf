// The masks and the wide and the high vector registers keep their undefined bits through both layouts of xsave.
// BUILD: gcc -O2 -mgeneral-regs-only
// NEEDS: avx512bw xsavec
// VALGRIND-DIFFERS: it has no AVX-512
#include "support.h"

enum { kAllVectors = 0xE6, kImageSize = 2688, kHeader = 512 };

#define ROUND_TRIP(save)                                                                                 \
  memset(image + kHeader, 0, 64);                                                                        \
  __asm__ volatile("vmovdqu64 (%1), %%zmm3; vmovdqu64 (%1), %%zmm30; kmovq (%1), %%k2; kmovq 56(%1), %%k3;" \
                   save " (%2); vzeroall; vpxord %%zmm30, %%zmm30, %%zmm30; kxorq %%k2, %%k2, %%k2;"     \
                   "kxorq %%k3, %%k3, %%k3; xrstor64 (%2); vmovdqu64 %%zmm3, (%0);"                      \
                   "vmovdqu64 %%zmm30, 64(%0); kmovq %%k2, 128(%0); kmovq %%k3, 136(%0); vzeroupper"     \
                   : : "r"(out), "r"(in), "r"(image), "a"(kAllVectors), "d"(0) : "memory");              \
  CHECK(memcmp(out, in, 56) == 0 && memcmp(out + 8, in, 56) == 0 && out[16] == 1)

int main(void) {
  char* image = aligned_alloc(64, kImageSize);
  uint64_t in[8] = {1, 2, 3, 4, 5, 6, 7, undefined()}, out[18];
  ROUND_TRIP("xsave64");
  DECIDE(out[7]);   // EXPECT: UninitCondition
  DECIDE(out[15]);  // EXPECT: UninitCondition
  DECIDE(out[17]);  // EXPECT: UninitCondition
  ROUND_TRIP("xsavec64");
  DECIDE(out[7]);   // EXPECT: UninitCondition
  DECIDE(out[15]);  // EXPECT: UninitCondition
  DECIDE(out[17]);  // EXPECT: UninitCondition
  free(image);
  return 0;
}
