// A program steps through itself, and watches a page by opening it for one instruction at a time.
// BUILD: gcc -O2 -mno-red-zone
// VALGRIND-DIFFERS: it ignores the trap flag
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "support.h"

enum { kTrapFlag = 0x100 };
extern const char traced[];
static volatile int steps, stores;
static long offsets[64];
static volatile int* page;

// Returns the flags as the traced code sees them.
long run_traced(const void* partly_unset);
__asm__(
    ".text; run_traced: pushf; orq $0x100, (%rsp); popf;"
    "traced: mov $3, %ecx; 1: mov (%rdi), %rdx; dec %ecx; jnz 1b; call 2f; mov $39, %eax; syscall; nop;"
    "pushf; pop %rax; pushf; andq $~0x100, (%rsp); popf; nop; 2: ret");

static void on_trap(int signal, siginfo_t* info, void* data) {
  greg_t* registers = ((ucontext_t*)data)->uc_mcontext.gregs;
  CHECK(info->si_code == TRAP_TRACE && info->si_addr == (void*)registers[REG_RIP] && steps < 64);
  if (page == NULL) {
    offsets[steps++] = registers[REG_RIP] - (long)traced;
    return;
  }
  mprotect((void*)page, 4096, PROT_READ);
  registers[REG_EFL] &= ~kTrapFlag;
}

static void on_fault(int signal, siginfo_t* info, void* data) {
  stores++;
  mprotect((void*)page, 4096, PROT_READ | PROT_WRITE);
  ((ucontext_t*)data)->uc_mcontext.gregs[REG_EFL] |= kTrapFlag;
}

int main(void) {
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  void* block = malloc(8);
  CHECK((run_traced(block) & kTrapFlag) != 0);
  for (int step = 0; step < steps; step++) printf("%ld\n", offsets[step]);
  CHECK(steps > 15);

  page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int index = 0; index < 10; index++) page[index] = index;
  CHECK(stores == 10 && page[9] == 9);
  free(block);
  return 0;
}
