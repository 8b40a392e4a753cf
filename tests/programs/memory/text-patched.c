// A page of the program's own text is patched. Code in the page before it jumps there, with flags that the old
// code ignored and the new code reads.
// BUILD: gcc -O2
#include <stdlib.h>
#include <sys/mman.h>

#include "support.h"

int equal(int a, int b, const int* loaded);
extern unsigned char patched[];
__asm__(
    ".text; equal: cmp %esi, %edi; mov (%rdx), %ecx; jmp patched;"
    ".balign 4096; patched: xor %eax, %eax; ret; .fill 4093, 1, 0xCC");

int main(void) {
  int* loaded = calloc(1, sizeof *loaded);
  CHECK(equal(7, 7, loaded) == 0);
  if (mprotect(patched, 4096, PROT_READ | PROT_WRITE) != 0) SKIP("no writable code");
  memcpy(patched, "\x0f\x94\xc0\x0f\xb6\xc0\xc3", 7);  // sete %al; movzbl %al, %eax; ret
  CHECK(mprotect(patched, 4096, PROT_READ | PROT_EXEC) == 0);
  CHECK(equal(7, 7, loaded) == 1 && equal(7, 8, loaded) == 0);
  free(loaded);
  return 0;
}
