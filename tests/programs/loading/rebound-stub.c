// Binding the slot of a stub that is also called through a pointer keeps the program's other translations.
// BUILD: gcc -O2
// ARGS: --stats=yes
// LOG: ; \d{1,3} blocks retired
#include <stdio.h>

int through_stub(void), stub(void);
void many_blocks(void);
int (*slot)(void);

asm(".text\n"
    "through_stub: push %rax; call stub; pop %rcx; ret\n"
    "stub: jmp *slot(%rip); push $1000\n"
    "many_blocks:\n"
    ".rept 2000\n1: jmp 1f\n.endr\n"
    "1: ret\n");

static int three(void) { return 3; }
static int four(void) { return 4; }

int main(void) {
  int (*volatile pointer)(void) = stub;
  many_blocks();
  slot = three;
  printf("%d", pointer());
  slot = four;
  printf(" %d", through_stub());
  printf(" %d\n", pointer());
  return 0;
}
