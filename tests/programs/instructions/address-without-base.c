// A SIB byte with base 5 and mod 0 names no base, whatever the address size and the extension bit say.
// BUILD: gcc -O2
#include <sys/mman.h>

#include "support.h"

int main(void) {
  char* low = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  CHECK(low != MAP_FAILED);
  *(volatile uint64_t*)(low + 16) = 42;
  *(volatile uint64_t*)(low + 24) = undefined();
  register uint64_t bystander __asm__("r13") = undefined();
  uint64_t value;
  // mov 16(,%ecx,1), %rax, with REX.B
  __asm__ volatile(".byte 0x67, 0x49, 0x8b, 0x04, 0x0d; .long 16" : "=a"(value) : "c"(low), "r"(bystander) : "memory");
  CHECK(value == 42);
  // mov %gs:16(,%ecx,1), %rax, which the translator has to encode anew
  __asm__ volatile(".byte 0x65, 0x67, 0x49, 0x8b, 0x04, 0x0d; .long 16" : "=a"(value) : "c"(low), "r"(bystander) : "memory");
  CHECK(value == 42);
  // lea 16(,%ecx,1), %rax
  __asm__ volatile(".byte 0x67, 0x49, 0x8d, 0x04, 0x0d; .long 16" : "=a"(value) : "c"(low), "r"(bystander));
  CHECK(value == (uint64_t)low + 16);
  __asm__ volatile(".byte 0x67, 0x49, 0x8b, 0x04, 0x0d; .long 24" : "=a"(value) : "c"(low), "r"(bystander) : "memory");
  DECIDE(value);  // EXPECT: UninitCondition
  return 0;
}
