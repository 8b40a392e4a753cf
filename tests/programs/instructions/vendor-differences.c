// Two encodings that Intel and AMD read differently do what they do natively, and the shadow follows.
// BUILD: gcc -O2
#include <setjmp.h>
#include <signal.h>

#include "support.h"

static sigjmp_buf resume;

static void skip(int signal) { siglongjmp(resume, signal); }

// prefetch %eax
NOINLINE static int register_prefetch_is_undefined(void) {
  signal(SIGILL, skip);
  if (sigsetjmp(resume, 1) != 0) return 1;
  __asm__ volatile(".byte 0x0f, 0x0d, 0xc0");
  return 0;
}

// pause with REX.B, given rax and r8. Returns rax, or r8 if asked for `other`.
NOINLINE static uint64_t extended_pause(uint64_t rax, uint64_t second, int other) {
  register uint64_t r8 __asm__("r8") = second;
  __asm__ volatile(".byte 0xf3, 0x41, 0x90" : "+a"(rax), "+r"(r8));
  return other ? r8 : rax;
}

int main(void) {
  __builtin_cpu_init();
  if (__builtin_cpu_is("amd")) CHECK(register_prefetch_is_undefined());
  if (__builtin_cpu_is("intel")) CHECK(!register_prefetch_is_undefined());

  const int exchanges = extended_pause(1, 2, 0) == 2;
  CHECK(extended_pause(1, undefined(), exchanges) == 1);
  DECIDE(extended_pause(1, undefined(), !exchanges));  // EXPECT: UninitCondition
  return 0;
}
