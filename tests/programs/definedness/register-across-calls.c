// An undefined value waits in a callee-saved register through hot code that saves and restores it.
#include "support.h"

NOINLINE static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(void) {
  register uint64_t waiting __asm__("rbx") = undefined();
  register uint64_t known __asm__("r12") = 0;
  __asm__ volatile("" : "+r"(waiting), "+r"(known));
  CHECK(fibonacci(OPAQUE(24)) == 46368);
  CHECK(getppid() > 0);
  __asm__ volatile("" : "+r"(waiting), "+r"(known));
  DECIDE(known);
  DECIDE(waiting);  // EXPECT: UninitCondition
  return 0;
}
