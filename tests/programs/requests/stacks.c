// A switch between two registered stacks that lie close together releases nothing.
#include <ucontext.h>
#include <valgrind/valgrind.h>

#include "support.h"

static ucontext_t home, lower, upper;
static char stacks[2][2048] __attribute__((aligned(16)));
static volatile int sum;

static void on_lower(void) {
  volatile int kept = 3;
  swapcontext(&lower, &upper);
  if (kept == 3) sum += 1;
}

static void on_upper(void) {
  volatile int kept = 4;
  swapcontext(&upper, &lower);
  if (kept == 4) sum += 10;
}

static void prepare(ucontext_t* context, char* stack, void (*function)(void), ucontext_t* next) {
  (void)VALGRIND_STACK_REGISTER(stack, stack + sizeof stacks[0] - 1);
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stacks[0]};
  context->uc_link = next;
  makecontext(context, function, 0);
}

int main(void) {
  prepare(&lower, stacks[0], on_lower, &home);
  prepare(&upper, stacks[1], on_upper, &lower);
  swapcontext(&home, &upper);
  CHECK(sum == 11);
  return 0;
}
