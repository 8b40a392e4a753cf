// Touching the stack a page or more ahead is no error. Keeping something there is.
// BUILD: gcc -O2 -mno-red-zone
// VALGRIND-DIFFERS: it reports the probes
#include "generated.h"

GENERATED(method, "mov %eax, -0x14000(%rsp); test %eax, -0x1000(%rsp); ret")
GENERATED(large_frame, "mov %rsp, %rdx; mov $4, %ecx; 1: mov %ecx, -0x1000(%rdx); sub $0x1000, %rdx; loop 1b; ret")
GENERATED(store_through, "movl $1, (%rdi); ret")

int main(void) {
  method(NULL);
  large_frame(NULL);
  __asm__ volatile("orq $0, -0x1020(%%rsp); lea -0x2020(%%rsp), %%rax; orq $0, (%%rax)" : : : "rax", "cc");
  __asm__ volatile("movq $7, -0x2000(%rsp)");
  __asm__ volatile("mov -0x2000(%%rsp), %%rax" : : : "rax");  // EXPECT: InvalidRead says="8,192 bytes below"
  __asm__ volatile("movq $7, -0x800(%rsp)");  // EXPECT: InvalidWrite says="2,048 bytes below"
  __asm__ volatile("mov %%rsp, %%rax; movq $7, -0x2000(%%rax)" : : : "rax");  // EXPECT: InvalidWrite says="8,192 bytes below"
  // EXPECT-ANYWHERE: InvalidWrite size=4 says="below stack pointer"
  store_through((char*)__builtin_frame_address(0) - 0x2804);
  return 0;
}
