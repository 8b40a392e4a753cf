// A signal reaches a thread that sweeps an array over and over, and one that stores to one place for ever.
// BUILD: gcc -O2
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static sigjmp_buf out;
static long words[512];

static void leave(int signal) { siglongjmp(out, 1); }

int main(void) {
  signal(SIGALRM, leave);
  if (sigsetjmp(out, 1) == 0) {
    ualarm(10000, 0);
    asm volatile("1: mov $4088, %%ecx; 2: mov %%rcx, (%0,%%rcx); sub $8, %%rcx; jnz 2b; jmp 1b" ::"r"(words) : "rcx", "memory");
  }
  if (sigsetjmp(out, 1) == 0) {
    ualarm(10000, 0);
    asm volatile("xor %%ecx, %%ecx; jmp 1f; 1: add $8, %%rcx; mov %%rcx, (%0,%%rcx); sub $8, %%rcx; jz 1b" ::"r"(words) : "rcx", "memory");
  }
  puts("both were interrupted");
  return 0;
}
