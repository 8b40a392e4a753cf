// Links that were made on what a program's text and its slots held give way when those change.
// BUILD: gcc -O2
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

int call_then_answer(void (*callee)(void));
int through_slot(void), through_stub(void);
extern unsigned char answer[], stub[];
int (*slot)(void);

// The stub has the form of a PLT entry.
asm(".text\n"
    "call_then_answer: push %rax; call *%rdi; pop %rax\n"
    ".globl answer; answer: mov $1, %eax; ret\n"
    "through_slot: push %rax; call *slot(%rip); pop %rcx; ret\n"
    "through_stub: push %rax; call stub; pop %rcx; ret\n"
    ".p2align 12; .globl stub; stub: jmp *slot(%rip); push $1000; .p2align 12\n");

static void patch(unsigned char* place, const char* bytes, int size) {
  void* page = (void*)((uintptr_t)place & -4096);
  const size_t length = place + size - (unsigned char*)page;
  mprotect(page, length, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (int index = 0; index < size; ++index) place[index] = bytes[index];
  mprotect(page, length, PROT_READ | PROT_EXEC);
}

static void nothing(void) {}
static void change_answer(void) { patch(answer + 1, "\x02", 1); }
static int three(void) { return 3; }
static int four(void) { return 4; }

int main(void) {
  printf("%d", call_then_answer(nothing));
  printf(" %d", call_then_answer(change_answer));
  printf(" %d\n", call_then_answer(nothing));

  slot = three;
  printf("%d", through_stub());
  patch(stub, "\xB8\x05\x00\x00\x00\xC3", 6);
  printf(" %d\n", through_stub());

  for (int round = 0; round < 10; ++round) {
    slot = round / 2 % 2 ? three : four;
    printf("%d", through_slot());
  }
  return 0;
}
