// The 128 bytes below the stack pointer are usable, and survive a pop but not a return.
// BUILD: {gcc,clang} {-O2,-O0} -mno-red-zone
#include "support.h"

NOINLINE static void leaf(void) {
  __asm__ volatile("movq $1, -32(%%rsp); movq $1, -40(%%rsp); movq $1, -48(%%rsp); movq $1, -56(%%rsp)" : : : "memory");
}

int main(void) {
  uint64_t value;
  __asm__ volatile("movq $7, -128(%%rsp); mov -128(%%rsp), %0" : "=r"(value));
  DECIDE(value);
  __asm__ volatile("movq $7, -64(%%rsp); push %%rax; pop %%rax; mov -64(%%rsp), %0" : "=r"(value));
  DECIDE(value);
  leaf();
  __asm__ volatile("mov -56(%%rsp), %0" : "=r"(value));
  DECIDE(value);  // EXPECT: UninitCondition
  __asm__ volatile("movq $7, -136(%%rsp)" : : : "memory");  // EXPECT: InvalidWrite size=8 says="136 bytes below stack pointer"
  return 0;
}
