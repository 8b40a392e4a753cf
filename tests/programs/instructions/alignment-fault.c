// With the alignment check on, a misaligned access raises SIGBUS and an aligned one does not.
// BUILD: gcc -O2 -mno-red-zone
// VALGRIND-DIFFERS: it ignores the flag
#include <signal.h>
#include <ucontext.h>

#include "support.h"

extern const char checked_load[];
static volatile int faults;

int load_with_check(const void* from);
__asm__(
    ".text; load_with_check: pushf; pushf; orq $0x40000, (%rsp); popf;"
    "checked_load: mov (%rdi), %eax; popf; ret");

static void on_bus_error(int signal, siginfo_t* info, void* data) {
  __asm__ volatile("pushf; andq $~0x40000, (%%rsp); popf" : : : "cc", "memory");
  greg_t* registers = ((ucontext_t*)data)->uc_mcontext.gregs;
  CHECK(info->si_code == BUS_ADRALN && registers[REG_RIP] == (greg_t)checked_load);
  registers[REG_EFL] &= ~0x40000;
  faults++;
}

int main(void) {
  sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, NULL);
  char* block = memset(malloc(16), 1, 16);
  CHECK(load_with_check(block + 4) == 0x01010101 && faults == 0);
  CHECK(load_with_check(block + 1) == 0x01010101 && faults == 1);
  free(block);
  return 0;
}
