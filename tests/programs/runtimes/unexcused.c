// Without the default suppressions, probes and handled faults are errors, as they are under Valgrind.
// BUILD: gcc -O2
// ARGS: --default-suppressions=no
#define _GNU_SOURCE
#include <signal.h>

#include "generated.h"

GENERATED(method, "mov %eax, -0x1000(%rsp); ret")
GENERATED(field_of, "mov 8(%rdi), %rax; ret")
static long throw_null(void) { return -1; }

static void recover(int number, siginfo_t* info, void* context) {
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP] = (greg_t)throw_null;
}

int main(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, NULL);
  method(NULL);  // EXPECT-ANYWHERE: InvalidWrite size=4 says="4,096 bytes below"
  CHECK(field_of(NULL) == -1);  // EXPECT-ANYWHERE: InvalidRead size=8 says="Address 0x8 "
  return 0;
}
