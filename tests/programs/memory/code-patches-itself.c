// Code changes an instruction just ahead of itself, with no jump between.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it runs the old instruction
#include <stdlib.h>
#include <sys/mman.h>

#include "support.h"

typedef int Function(int value, int* out, void* own_start);

#define TEMPLATE(name, text)                                                            \
  extern const char name[], name##_end[];                                               \
  __asm__(".section .rodata\n" #name ":\n" text "\nret\n" #name "_end:\n.previous")

TEMPLATE(by_rip, "mov %edi, 1f+1(%rip); 1: mov $0, %eax");
TEMPLATE(by_register, "lea 1f(%rip), %rcx; mov %edi, 1(%rcx); 1: mov $0, %eax");
// Either store may run, since the address comes from outside; the checker must survive both.
TEMPLATE(store_to_nops, "movw $0x9090, 1f-store_to_nops(%rdx); 1: mov %edi, (%rsi); mov %edi, %eax");

static void run(const char* start, const char* end) {
  void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (code == MAP_FAILED) SKIP("no writable code");
  memcpy(code, start, end - start);
  for (int value = 1; value < 50; value++) {
    int* out = malloc(sizeof *out);
    CHECK(((Function*)code)(value, out, code) == value);
    free(out);
  }
}

int main(void) {
  run(store_to_nops, store_to_nops_end);
  run(by_rip, by_rip_end);
  run(by_register, by_register_end);
  return 0;
}
