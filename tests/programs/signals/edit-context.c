// Handlers see the faulting instruction's address, and their edits to the context take effect.
// VALGRIND-DIFFERS: it ignores edits to the flags and the vector registers
#include <signal.h>

#include "support.h"

extern const char illegal[], after_trap[];

static void on_signal(int number, siginfo_t* info, void* context) {
  mcontext_t* machine = &((ucontext_t*)context)->uc_mcontext;
  CHECK(machine->gregs[REG_RIP] == (greg_t)(number == SIGILL ? illegal : after_trap));
  if (number == SIGILL) {
    CHECK(info->si_addr == illegal);
    machine->gregs[REG_RIP] += 2;
  }
  machine->gregs[REG_RAX] += 100;
  machine->gregs[REG_EFL] |= 1;
  machine->fpregs->_xmm[3].element[0] += 5;
}

int main(void) {
  const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  sigaction(SIGILL, &action, NULL);
  sigaction(SIGTRAP, &action, NULL);
  long general = 1;
  int vector;
  __asm__ volatile("movd %%eax, %%xmm3; clc; illegal: ud2; adc $0, %0; int3; after_trap: movd %%xmm3, %1" : "+a"(general), "=r"(vector) : : "xmm3", "cc");
  printf("%ld %d\n", general, vector);
  return 0;
}
