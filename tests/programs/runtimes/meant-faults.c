// Faults that a handler recovers from: a null check in generated code, a fetch with a way out, and memory that is mapped
// on demand.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it reports them
#define _GNU_SOURCE
#include <signal.h>

#include "generated.h"

GENERATED(field_of, "mov 8(%rdi), %rax; ret")
__asm__("safe_fetch: mov (%rdi), %rax; ret; fetch_failed: mov $-2, %rax; ret");
long safe_fetch(const void* address), fetch_failed(void);
static long throw_null(void) { return -1; }

static void recover(int number, siginfo_t* info, void* context) {
  greg_t* rip = &((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  if (*rip == (greg_t)safe_fetch) {
    *rip = (greg_t)fetch_failed;
  } else if (info->si_addr == (void*)8) {
    *rip = (greg_t)throw_null;
  } else {
    CHECK(write(1, "mapping\n", 8) == 8);
    mmap(info->si_addr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  }
}

int main(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, NULL);
  CHECK(field_of(NULL) == -1 && safe_fetch((void*)0x1234) == -2);
  volatile long* page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap((void*)page, 4096);
  *page = 5;
  CHECK(*page == 5);
  return 0;
}
