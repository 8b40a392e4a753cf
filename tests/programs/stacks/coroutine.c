// A coroutine's locals keep their definedness while it is suspended.
#include <ucontext.h>

#include "support.h"

static ucontext_t home, fiber;

static void body(void) {
  volatile int values[2];
  values[0] = 1;
  for (int i = 0; i < 100; i++) swapcontext(&fiber, &home);
  DECIDE(values[OPAQUE(0)]);
  DECIDE(values[OPAQUE(1)]);  // EXPECT: UninitCondition
}

int main(void) {
  void* stack = malloc(1 << 16);
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 1 << 16};
  fiber.uc_link = &home;
  makecontext(&fiber, body, 0);
  for (volatile int i = 0; i <= 100; i++) swapcontext(&home, &fiber);
  free(stack);
  return 0;
}
