// Values and their undefined bits go through the images of xsave and its kin.
// BUILD: gcc -O2 -mavx -mgeneral-regs-only
// NEEDS: avx xsaveopt xsavec
// VALGRIND-DIFFERS: it has no xsavec
#include "support.h"

enum { kSse = 2, kAvx = 4, kImageSize = 832, kHeader = 512 };

// Between the two, ymm9 is filled with ones.
#define ROUND_TRIP(save, restored)                                                                    \
  __asm__ volatile("vmovdqu (%1), %%ymm9;" save " (%2); vcmptrueps %%ymm0, %%ymm0, %%ymm9;"           \
                   "mov %3, %%eax; xrstor64 (%2); vmovdqu %%ymm9, (%0); mov %4, %%eax; vzeroupper"    \
                   : : "r"(out), "r"(in), "r"(memset(image + kHeader, 0, 64) - kHeader), "i"(restored), \
                     "i"(kSse | kAvx), "a"(kSse | kAvx), "d"(0) : "memory")

int main(void) {
  char* image = aligned_alloc(64, kImageSize);
  uint64_t in[4] = {1, undefined(), 3, undefined()}, out[4];
  ROUND_TRIP("xsave64", kSse | kAvx);
  CHECK(out[0] == 1 && out[2] == 3);
  DECIDE(out[1]);  // EXPECT: UninitCondition
  DECIDE(out[3]);  // EXPECT: UninitCondition
  ROUND_TRIP("xsaveopt64", kSse);
  CHECK(out[0] == 1 && out[2] == ~0UL);
  DECIDE(out[1]);  // EXPECT: UninitCondition
  ROUND_TRIP("xsavec64", kSse | kAvx);
  CHECK(out[0] == 1 && out[2] == 3);
  DECIDE(out[3]);  // EXPECT: UninitCondition

  // A header that lists no component asks for zeros, and the rest is not read.
  char* blank = aligned_alloc(64, kHeader + 64);
  memset(blank + kHeader, 0, 64);
  *(uint32_t*)(blank + 24) = 0x1F80;
  __asm__ volatile("vmovdqu (%1), %%ymm9; xrstor64 (%2); vmovdqu %%ymm9, (%0)"
                   : : "r"(out), "r"(in), "r"(blank), "a"(kSse | kAvx), "d"(0) : "memory");
  CHECK((out[0] | out[1] | out[2] | out[3]) == 0);

  free(blank);
  free(image);
  __asm__ volatile("fxsave64 (%0)" : : "r"(image) : "memory");  // EXPECT: InvalidWrite says="0 bytes inside"
  return 0;
}
