// A fault on fetching an instruction has the kernel's signal, address and error code.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it gives no error code
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "support.h"

enum { kPresent = 1, kUser = 4, kFetch = 16 };
static sigjmp_buf back;
static siginfo_t fault;
static long error_code, fault_pc;

static void record(int number, siginfo_t* info, void* context) {
  fault = *info;
  error_code = ((ucontext_t*)context)->uc_mcontext.gregs[REG_ERR];
  fault_pc = ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  siglongjmp(back, 1);
}

NOINLINE static void run(char* code) {
  fault.si_signo = 0;
  if (sigsetjmp(back, 1) == 0) ((void (*)(void))code)();
}

int main(void) {
  const struct sigaction action = {.sa_sigaction = record, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);

  char* data = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  data[0] = '\xC3';
  run(data);
  CHECK(fault.si_signo == SIGSEGV && fault.si_code == SEGV_ACCERR && fault.si_addr == data);
  CHECK(error_code == (kPresent | kUser | kFetch));

  // The file has one page, which ends in a branch that is never taken, a return, a nop and the start of a mov.
  const int file = memfd_create("code", 0);
  CHECK(pwrite(file, "\x31\xC0\x75\x40\xC3\x90\xB8\x01", 8, 4096 - 8) == 8);
  char* code = mmap(NULL, 8192, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
  run(code + 4096 - 8);
  CHECK(fault.si_signo == 0);
  run(code + 4096 - 3);
  CHECK(fault.si_signo == SIGBUS && fault.si_addr == code + 4096 && fault_pc == (long)code + 4096 - 2);
  run(code + 5000);
  CHECK(fault.si_signo == SIGBUS && fault.si_code == BUS_ADRERR && fault.si_addr == code + 5000);
  CHECK(error_code == (kUser | kFetch));
  return 0;
}
