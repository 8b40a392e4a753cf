// Instructions whose result does not depend on their undefined operand.
#include "support.h"

#define AFTER(code) ({ uint64_t value = undefined(); __asm__ volatile(code : "+r"(value) : : "xmm1", "cc"); value; })

int main(void) {
  DECIDE(AFTER("xor %k0, %k0"));
  DECIDE(AFTER("sub %0, %0"));
  DECIDE(AFTER("and $0, %0"));
  DECIDE(AFTER("or $-1, %0"));
  DECIDE(AFTER("cmp %%rsp, %%rsp; sbb %0, %0"));
  DECIDE(AFTER("movq %0, %%xmm1; pxor %%xmm1, %%xmm1; movq %%xmm1, %0"));
  DECIDE(AFTER("movq %0, %%xmm1; xorps %%xmm1, %%xmm1; movq %%xmm1, %0"));
  DECIDE(AFTER("movq %0, %%xmm1; pcmpeqd %%xmm1, %%xmm1; movq %%xmm1, %0"));
  DECIDE(AFTER("add %0, %0"));  // EXPECT: UninitCondition
  return 0;
}
