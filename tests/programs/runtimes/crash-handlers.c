// However a crash handler ends, the wild access is reported, in compiled and in generated code.
// BUILD: gcc -O2 {-DEXITS,-DJUMPS,-DREDIRECTS,-DEXITS_IN_OTHER_THREAD,-DFAULTS_AGAIN}
// ARGS: --leak-check=no
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>

#include "generated.h"

GENERATED(field_of, "mov 8(%rdi), %rax; ret")

static sigjmp_buf next_test;
static sem_t crashed, never;

NOINLINE __attribute__((aligned(256))) static void give_up(void) { _exit(0); }
static void* watch(void* unused) { return sem_wait(&crashed), give_up(), NULL; }

static void on_crash(int number, siginfo_t* info, void* context) {
#if defined EXITS
  give_up();
#elif defined JUMPS
  siglongjmp(next_test, 1);
#elif defined REDIRECTS
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP] = (greg_t)give_up;
#elif defined EXITS_IN_OTHER_THREAD
  sem_post(&crashed);
  sem_wait(&never);
#else
  static int count;
  if (++count == 2) give_up();
#endif
}

int main(void) {
  pthread_t watcher;
  sem_init(&crashed, 0, 0);
  sem_init(&never, 0, 0);
  pthread_create(&watcher, NULL, watch, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO}, NULL);
  // EXPECT-ANYWHERE: InvalidRead size=8 says="Address 0x1008 is not stack'd"
#if defined EXITS || defined JUMPS
  if (sigsetjmp(next_test, 1) == 0) field_of((void*)0x1000);
#else
  KEEP(*OPAQUE((volatile long*)0x1008));
#endif
  return 0;
}
