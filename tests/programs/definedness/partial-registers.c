// Writing 8 or 16 bits leaves the rest of a register alone, and writing 32 clears it.
#include "support.h"

#define AFTER(code) ({ uint64_t value = undefined(); __asm__ volatile(code : "+a"(value)); value; })

int main(void) {
  DECIDE(AFTER("mov $0, %%al") & 0xff);
  DECIDE(AFTER("mov $0, %%al") & 0xff00);  // EXPECT: UninitCondition
  DECIDE(AFTER("mov $0, %%ah") & 0xff00);
  DECIDE(AFTER("mov $0, %%ah") & 0xff);  // EXPECT: UninitCondition
  DECIDE(AFTER("mov $0, %%ax") >> 16);  // EXPECT: UninitCondition
  DECIDE(AFTER("mov %%eax, %%eax") >> 32);
  DECIDE(AFTER("movzbl %%al, %%eax") >> 8);
  DECIDE(AFTER("movsbq %%al, %%rax") >> 8);  // EXPECT: UninitCondition
  DECIDE(AFTER("and $0x7f, %%al; movsbq %%al, %%rax") >> 8);
  DECIDE(AFTER("mov $0, %%al; xchg %%al, %%ah") & 0xff00);
  return 0;
}
