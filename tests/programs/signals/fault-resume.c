// A SIGSEGV handler unprotects a page and resumes; it must see exact registers and the faulting store must
// run once.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: its registers are stale at a fault
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

static long* page;
static volatile long seen;

static void on_fault(int sig, siginfo_t* info, void* context) {
  (void)sig, (void)info;
  seen = ((ucontext_t*)context)->uc_mcontext.gregs[REG_RCX];
  mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

int main(void) {
  struct sigaction act = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &act, NULL);
  page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return 2;
  __asm__ volatile("mov $100, %%ecx; add $11, %%rcx; mov %%rcx, (%0); mov $5, %%ecx" : : "r"(page) : "rcx", "cc", "memory");
  printf("handler saw %ld, stored %ld\n", seen, *page);
  return 0;
}
