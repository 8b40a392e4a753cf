// What a handler stores in its context has the definedness of the new value. The other registers keep theirs.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it restores the old definedness
#include <signal.h>
#include <ucontext.h>
#include <valgrind/memcheck.h>

#include "support.h"

static volatile uint64_t answer;

static void emulate(int number, siginfo_t* info, void* context) {
  mcontext_t* machine = &((ucontext_t*)context)->uc_mcontext;
  machine->gregs[REG_RAX] = answer;
  machine->fpregs->_xmm[1].element[0] = 77;
  machine->gregs[REG_RIP] += 2;
}

int main(void) {
  const struct sigaction action = {.sa_sigaction = emulate, .sa_flags = SA_SIGINFO};
  sigaction(SIGILL, &action, NULL);
  sigaction(SIGSEGV, &action, NULL);

  uint64_t result = blur(1, 0xF0) & 0xF1, other = undefined(), lane;
  answer = 2;
  __asm__ volatile("movq %2, %%xmm1; ud2; movd %%xmm1, %k1" : "+a"(result), "=&r"(lane), "+b"(other) : : "xmm1", "memory");
  CHECK(result == 2 && lane == 77);
  DECIDE(other);  // EXPECT: UninitCondition

  // The port's value is what the register happened to hold.
  result = undefined();
  answer = result;
  VALGRIND_MAKE_MEM_DEFINED(&answer, sizeof answer);
  __asm__ volatile("in $0x80, %%eax" : "+a"(result) : : "memory");
  DECIDE(result);

  answer = undefined();
  result = 0;
  __asm__ volatile("ud2" : "+a"(result) : : "xmm1", "memory");
  DECIDE(result);  // EXPECT: UninitCondition
  return 0;
}
