// A call that passes over a PLT stub sees a change of the stub, though the text has been split in between.
// BUILD: gcc -O2
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int near_caller(void), far_caller(void);
extern char stub[], between[];
int (*slot)(void);

asm(".text\n"
    ".p2align 12; near_caller: push %rax; call stub; pop %rcx; ret\n"
    ".p2align 12; .globl stub; stub: jmp *slot(%rip); push $1000\n"
    ".p2align 12; .globl between; between: ret\n"
    ".p2align 12; far_caller: push %rax; call stub; pop %rcx; ret\n");

static int three(void) { return 3; }

int main(void) {
  slot = three;
  printf("%d", far_caller());
  mprotect(between, 4096, PROT_READ);
  printf(" %d", near_caller());
  mprotect(stub, 4096, PROT_READ | PROT_WRITE);
  memcpy(stub, "\xB8\x05\x00\x00\x00\xC3", 6);
  mprotect(stub, 4096, PROT_READ | PROT_EXEC);
  printf(" %d", near_caller());
  printf(" %d\n", far_caller());
  return 0;
}
