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
TEMPLATE(by_argument, "mov %edi, 1f+1-by_argument(%rdx); 1: mov $0, %eax");
TEMPLATE(by_index, "mov $1f+1-by_index, %ecx; mov %edi, (%rdx,%rcx); 1: mov $0, %eax");
TEMPLATE(by_exchange, "xchg %edi, 1f+1-by_exchange(%rdx); 1: mov $0, %eax");
TEMPLATE(by_string, "mov %edi, %eax; lea 1f+1-by_string(%rdx), %rdi; stosl; 1: mov $0, %eax");
TEMPLATE(by_push, "mov %rsp, %rsi; lea 1f+10-by_push(%rdx), %rsp; push %rdi; 1: movabs $0, %rax; mov %rsi, %rsp");
TEMPLATE(store_to_nops, "movw $0x9090, 1f-store_to_nops(%rdx); 1: mov %edi, (%rsi); mov %edi, %eax");
// The old instruction, an xor, has no use for the carry. The new one, an adc, adds it.
TEMPLATE(wakes_flags,
         "lea -1(%rdi), %eax; xor %ecx, %ecx; stc; mov %edi, (%rsi); movb $0x11, 1f-wakes_flags(%rdx);"
         "1: xor %ecx, %eax; movb $0x31, 1b-wakes_flags(%rdx)");

static void run_at(void* code, void* alias, const char* start, const char* end) {
  if (code == MAP_FAILED) SKIP("no writable code");
  memcpy(alias, start, end - start);
  for (int value = 1; value < 50; value++) {
    int* out = malloc(sizeof *out);
    CHECK(((Function*)code)(value, out, alias) == value);
    free(out);
  }
}

static void run(const char* start, const char* end) {
  void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  run_at(code, code, start, end);
}

static void run_aliased(const char* start, const char* end) {
  const int file = memfd_create("code", 0);
  CHECK(ftruncate(file, 4096) == 0);
  run_at(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0),
         mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), start, end);
}

int main(void) {
  run(store_to_nops, store_to_nops_end);
  run(by_rip, by_rip_end);
  run(by_register, by_register_end);
  run(by_argument, by_argument_end);
  run(by_index, by_index_end);
  run(by_exchange, by_exchange_end);
  run(by_string, by_string_end);
  run(by_push, by_push_end);
  run(wakes_flags, wakes_flags_end);
  run_aliased(by_argument, by_argument_end);
  run_aliased(wakes_flags, wakes_flags_end);
  return 0;
}
