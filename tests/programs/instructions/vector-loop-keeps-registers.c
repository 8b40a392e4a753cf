// A handler that interrupts a vector loop, or catches its fault, sees the registers that the loop does not name.
// BUILD: gcc -O2 -mavx2 -mno-red-zone
// NEEDS: avx2
#define _GNU_SOURCE
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "support.h"

enum { kBytes = 1 << 20, kPattern = 0x12345678 };
extern const char store[], after_loop[];
static volatile int faults;

static void handle(int signal, siginfo_t* info, void* context) {
  mcontext_t* machine = &((ucontext_t*)context)->uc_mcontext;
  const char* pc = (const char*)machine->gregs[REG_RIP];
  if (pc < store || pc >= after_loop) return;
  CHECK(machine->fpregs->_xmm[15].element[3] == kPattern && machine->gregs[REG_R10] == kPattern);
  if (signal != SIGSEGV) return;
  CHECK(pc == store && info->si_addr == (void*)machine->gregs[REG_RDI]);
  ++faults;
  machine->gregs[REG_RIP] = (greg_t)after_loop;
}

NOINLINE static void fill_until_fault(char* to) {
  register long r10 asm("r10") = kPattern;
  unsigned kept[8];
  asm volatile(
      "vmovd %%r10d, %%xmm15; vpbroadcastd %%xmm15, %%ymm15; vpxor %%xmm0, %%xmm0, %%xmm0; jmp store\n"
      "store: vmovdqu %%ymm0, (%%rdi); add $32, %%rdi; jnz store\n"
      "after_loop: vmovdqu %%ymm15, %1; vzeroupper"
      : "+D"(to), "=m"(kept), "+r"(r10)
      :
      : "xmm0", "xmm15", "memory", "cc");
  CHECK(kept[0] == kPattern && kept[7] == kPattern && r10 == kPattern);
}

int main(void) {
  char* area = mmap(NULL, kBytes + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(area + kBytes, 4096, PROT_READ) == 0);
  const struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  for (int round = 1; round <= 300; round++) {
    fill_until_fault(area);
    CHECK(faults == round);
  }
  return 0;
}
