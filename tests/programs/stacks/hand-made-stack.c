// Locals are undefined at any depth of a stack that began as zeros, and that the program switches to by itself.
// BUILD: {gcc,clang} {-O2,-O0}
#include <sys/mman.h>

#include "support.h"

void run_on(char* top, void (*function)(void));
__asm__(".text; run_on: push %rbx; mov %rsp, %rbx; mov %rdi, %rsp; call *%rsi; mov %rbx, %rsp; pop %rbx; ret");

NOINLINE static void leaf(void) {
  volatile int unset[4];
  DECIDE(unset[1]);  // EXPECT: UninitCondition
}

NOINLINE static void with_variable_array(int count) {
  volatile int values[count];
  values[0] = 1;
  DECIDE(values[0]);
  DECIDE(values[count / 2]);  // EXPECT: UninitCondition
  leaf();
  DECIDE(values[0]);
}

static void body(void) {
  volatile char line[40000];
  OPAQUE(line)[0] = 1;
  DECIDE(line[5]);  // EXPECT: UninitCondition
  with_variable_array(OPAQUE(500));
  DECIDE(line[0]);
}

int main(void) {
  enum { kSize = 1 << 17 };
  char* stack = mmap(NULL, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  run_on(stack + kSize, body);
  CHECK(OPAQUE(stack)[100] == 0);  // a canary that the frames have not reached
  return 0;
}
