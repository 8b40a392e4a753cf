// An undefined bit of a write mask leaves defined what is the same with either choice, and nothing else.
// BUILD: gcc -O2 -mavx512f -mavx512bw
// NEEDS: avx512bw
// VALGRIND-DIFFERS: it cannot run AVX-512
#include <immintrin.h>

#include "support.h"

// The low 32 bits of zmm0 after `code`. k1 is undefined, and holds `mask`; zmm0 to zmm2 are filled with a to c.
#define AFTER(code, mask, a, b, c)                                                                        \
  ({                                                                                                      \
    uint32_t result_, memory_[16] = {1};                                                                  \
    const uint64_t mask_ = with_value(mask), a_ = (a), b_ = (b), c_ = (c);                                \
    __asm__ volatile(                                                                                     \
        "kmovq %1, %%k1; vpbroadcastd %k2, %%zmm0; vpbroadcastd %k3, %%zmm1; vpbroadcastd %k4, %%zmm2;" code \
        "; vmovd %%xmm0, %0"                                                                              \
        : "=r"(result_)                                                                                   \
        : "r"(mask_), "r"(a_), "r"(b_), "r"(c_), "m"(memory_)                                             \
        : "xmm0", "xmm1", "xmm2", "k1");                                                                  \
    result_;                                                                                              \
  })
#define FROM_MASK "; kmovd %%k1, %0; vmovd %0, %%xmm0"

// Undefined throughout, but known to the test.
NOINLINE static uint64_t with_value(uint64_t value) {
  const uint64_t noise = undefined();
  return OPAQUE(value ^ noise) ^ noise;
}

int main(void) {
  for (int set = 0; set < OPAQUE(2); set++) {
    const uint64_t mask = set ? ~0ULL : 0;
    DECIDE(AFTER("vmovdqu16 %%zmm0, %%zmm0%{%%k1%}%{z%}", mask, 0, 0, 0));
    DECIDE(AFTER("vpaddd %%zmm1, %%zmm2, %%zmm0%{%%k1%}", mask, 7, 3, 4));
    DECIDE(AFTER("vpaddd %%zmm1, %%zmm2, %%zmm0%{%%k1%}", mask, 6, 3, 4) & ~1U);
    DECIDE(AFTER("vpblendmd %%zmm1, %%zmm2, %%zmm0%{%%k1%}", mask, undefined(), 0, 0));
    DECIDE(AFTER("vpermd %%zmm1, %%zmm2, %%zmm0%{%%k1%}%{z%}", mask, 1, 0, 5));
    DECIDE(AFTER("vmulps %%zmm1, %%zmm2, %%zmm0%{%%k1%}%{z%}", mask, 1, 0, 0x3F800000));
    DECIDE(AFTER("vptestmd %%zmm1, %%zmm2, %%k1%{%%k1%}" FROM_MASK, mask, 0, undefined(), 0));
    DECIDE(AFTER("vcmpltps %%zmm1, %%zmm2, %%k1%{%%k1%}" FROM_MASK, mask, 0, 0, 0x3F800000));
  }
  DECIDE(AFTER("vmovdqu16 %%zmm0, %%zmm0%{%%k1%}%{z%}", 0, 1, 0, 0));                 // EXPECT: UninitCondition
  DECIDE(AFTER("vpaddd %%zmm1, %%zmm2, %%zmm0%{%%k1%}", 1, 6, 3, 4) & 1);             // EXPECT: UninitCondition
  DECIDE(AFTER("vmovdqu32 %%zmm1, %%zmm0%{%%k1%}", 1, with_value(0), 0, 0));          // EXPECT: UninitCondition
  DECIDE(AFTER("vpblendmd %%zmm1, %%zmm2, %%zmm0%{%%k1%}", 0, 0, with_value(0), 0));  // EXPECT: UninitCondition
  DECIDE(AFTER("vptestmd %%zmm1, %%zmm2, %%k1%{%%k1%}" FROM_MASK, 0, 0, 1, 1));       // EXPECT: UninitCondition
  DECIDE(AFTER("vmovdqu32 %5, %%zmm0%{%%k1%}%{z%}", 0, 0, 0, 0));  // EXPECT: UninitCondition

  // Half the least denormal is 0 only when rounded to nearest, and trying it must not trap.
  const unsigned control = _mm_getcsr();
  _mm_setcsr((control & ~_MM_MASK_UNDERFLOW) | _MM_ROUND_UP);
  const uint32_t half = AFTER("vmulps %%zmm1, %%zmm2, %%zmm0%{%%k1%}%{z%}", 0, 0, 1, 0x3F000000);
  _mm_setcsr(control);
  DECIDE(half);  // EXPECT: UninitCondition
  return 0;
}
