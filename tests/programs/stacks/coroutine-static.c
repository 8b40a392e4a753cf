// The locals of a coroutine are undefined, even if its stack is an array that began as zeros.
#include <ucontext.h>

#include "support.h"

static ucontext_t home, fiber;
static char stack[1 << 16];

static void body(int a, int b, int c, int d, int e, int f, int g) {
  volatile int values[100];
  CHECK(a + b + c + d + e + f + g == 28);
  DECIDE(values[OPAQUE(3)]);  // EXPECT: UninitCondition
}

int main(void) {
  stack[0] = 42;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  fiber.uc_link = &home;
  makecontext(&fiber, (void (*)(void))body, 7, 1, 2, 3, 4, 5, 6, 7);
  swapcontext(&home, &fiber);
  CHECK(OPAQUE(stack)[0] == 42);
  return 0;
}
