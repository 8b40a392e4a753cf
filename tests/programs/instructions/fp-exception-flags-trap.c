// Floating-point status flags are raised, and an unmasked exception delivers SIGFPE.
// BUILD: gcc -O1 -lm
// VALGRIND-DIFFERS: it has no floating-point exceptions
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf back;
static void on_fpe(int sig) { siglongjmp(back, sig); }

int main(void) {
  volatile double huge = 1e308, zero = 0, sink;
  feclearexcept(FE_ALL_EXCEPT);
  sink = huge * huge;
  printf("overflow flag %d\n", fetestexcept(FE_OVERFLOW) != 0);
  signal(SIGFPE, on_fpe);
  if (sigsetjmp(back, 1)) return puts("trapped"), 0;
  feenableexcept(FE_DIVBYZERO);
  sink = huge / zero;
  printf("no trap, got %g\n", sink);
  return 1;
}
