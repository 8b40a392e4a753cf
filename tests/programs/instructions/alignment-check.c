// The JVM flips the alignment check flag, in generated code, to identify the processor.
// BUILD: gcc -O2
#include <sys/mman.h>

#include "support.h"

enum { kAlignmentCheck = 1 << 18 };
extern const char flip_start[], flip_end[];

// Returns the flags as they are some blocks and a system call (getpid) after setting it.
__asm__(
    ".text; flip_start: pushf; pushf; orq $0x40000, (%rsp); popf;"
    "jmp 1f; ud2; 1: mov $39, %eax; syscall; jmp 2f; ud2; 2: pushf; pop %rax; popf; ret; flip_end:");

int main(void) {
  char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int offset = 0; offset < 8; offset++) {
    memcpy(code + offset, flip_start, flip_end - flip_start);
    CHECK((((long (*)(void))(code + offset))() & kAlignmentCheck) != 0);
  }
  return 0;
}
