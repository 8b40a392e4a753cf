// A fault's signal that is sent to the process reaches a thread that can take it: one that does not block it, one in
// sigwait or sigsuspend, one that reads or polls a signalfd, or the first to unblock it. Each is taken once.
// VALGRIND-DIFFERS: it gives these signals to any thread
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "support.h"

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
static sigset_t all_faults, none;
static int descriptor, sender;
static __thread volatile int caught;
static volatile int ready;

static void catch(int number, siginfo_t* info, void* context) {
  CHECK(info->si_code == SI_USER && info->si_pid == sender && caught == 0);
  caught = number;
}

static long by_spinning(void) {
  pthread_sigmask(SIG_UNBLOCK, &all_faults, NULL);
  while (caught == 0) sched_yield();
  return caught;
}

static long by_sigwait(void) {
  siginfo_t info;
  CHECK(sigwaitinfo(&all_faults, &info) > 0 && info.si_code == SI_USER && info.si_pid == sender);
  return info.si_signo;
}

static long by_sigsuspend(void) {
  CHECK(sigsuspend(&none) == -1 && errno == EINTR);
  return caught;
}

static long by_reading(void) {
  struct signalfd_siginfo records[4];
  CHECK(read(descriptor, records, sizeof records) == sizeof records[0]);
  CHECK(records[0].ssi_code == SI_USER && (int)records[0].ssi_pid == sender);
  return records[0].ssi_signo;
}

static long by_polling(void) {
  CHECK(poll(&(struct pollfd){descriptor, POLLIN}, 1, -1) == 1);
  return by_reading();
}

static void* take(void* how) {
  ready = 1;
  return (void*)((long (*)(void))how)();
}

static int pending_count(void) {
  sigset_t pending;
  int count = 0;
  sigpending(&pending);
  for (int i = 0; i < 5; i++) count += sigismember(&pending, faults[i]);
  return count;
}

static void* see_nothing(void* unused) { return (void*)(long)pending_count(); }

int main(int argc, char** argv) {
  if (argc > 1) return pending_count() != 1;
  for (int i = 0; i < 5; i++) {
    sigaddset(&all_faults, faults[i]);
    sigaction(faults[i], &(struct sigaction){.sa_sigaction = catch, .sa_flags = SA_SIGINFO}, NULL);
  }
  sigprocmask(SIG_BLOCK, &all_faults, NULL);
  descriptor = signalfd(-1, &all_faults, 0);
  sender = getpid();

  long (*const ways[])(void) = {by_spinning, by_sigwait, by_sigsuspend, by_reading, by_polling};
  for (int round = 0; round < 100; round++) {
    const int number = faults[round % 5], sends_first = round / 25 % 2;
    pthread_t thread;
    void* taken;
    ready = 0;
    if (sends_first) CHECK(kill(getpid(), number) == 0 && pending_count() == 1);
    CHECK(pthread_create(&thread, NULL, take, ways[round / 5 % 5]) == 0);
    while (!ready) sched_yield();
    if (!sends_first) CHECK(kill(getpid(), number) == 0);
    CHECK(pthread_join(thread, &taken) == 0 && (long)taken == number && pending_count() == 0 && caught == 0);
  }

  // One that is sent to a thread stays there.
  pthread_t thread;
  void* seen;
  raise(SIGFPE);
  CHECK(pthread_create(&thread, NULL, see_nothing, NULL) == 0 && pthread_join(thread, &seen) == 0 && seen == NULL);
  CHECK(sigwaitinfo(&all_faults, NULL) == SIGFPE);

  // A child of fork has none of its parent's, and exec keeps its own.
  int status;
  kill(getpid(), SIGILL);
  if (fork() == 0) {
    CHECK(pending_count() == 0);
    kill(getpid(), SIGBUS);
    execl(argv[0], argv[0], "executed", NULL);
  }
  CHECK(wait(&status) > 0 && status == 0 && pending_count() == 1);
  return 0;
}
