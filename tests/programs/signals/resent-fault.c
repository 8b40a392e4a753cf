// A crash handler may send its process the fault that it caught, with the kernel's own code.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it takes the signal for a fault of its own
#define _GNU_SOURCE
#include <signal.h>
#include <sys/syscall.h>

#include "support.h"

static void* volatile seen;

static void note(int signal, siginfo_t* info, void* context) { seen = info->si_addr; }

int main(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO}, NULL);
  siginfo_t info;
  memset(&info, 0, sizeof info);
  info.si_signo = SIGSEGV;
  info.si_code = SEGV_MAPERR;
  info.si_addr = (void*)8;
  CHECK(syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, &info) == 0 && seen == (void*)8);
  return 0;
}
