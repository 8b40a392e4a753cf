// A loop that fills memory until a handler tells it to stop gets its signal before the memory ends. The timer
// counts the program's own time, so a loaded host changes nothing.
// BUILD: gcc -O2
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>

static volatile int told;

static void tell(int signal) { told = 1; }

static void start_timer(void) {
  told = 0;
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 2000}, NULL);
}

int main(void) {
  const size_t size = 1 << 30;
  char* const start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  mprotect(start + size - 4096, 4096, PROT_NONE);
  signal(SIGPROF, tell);

  char* next = start;
  start_timer();
  asm volatile("jmp 1f; 1: movq $1, (%0); add $8, %0; cmpl $0, %1; je 1b" : "+r"(next) : "m"(told) : "memory");
  start_timer();
  asm volatile("xor %%eax, %%eax; jmp 1f; 1: mov %%eax, %%ecx; mov %1, %%eax; movq $1, (%0); add $8, %0;"
               "test %%ecx, %%ecx; je 1b"
               : "+r"(next) : "m"(told) : "rax", "rcx", "memory");
  puts("both were told");
  return 0;
}
