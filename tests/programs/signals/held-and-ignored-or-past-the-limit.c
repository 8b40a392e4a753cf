// A fault's signal that was sent while it was blocked is taken once: dropped if it is ignored when a wait admits it,
// and also when the limit on queued signals is used up.
// VALGRIND-DIFFERS: it gives these signals to any thread
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "support.h"

static int is_pending(int number) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, number);
}

int main(void) {
  const struct timespec moment = {0, 1000000}, at_once = {0, 0};
  sigset_t faults, none;
  sigemptyset(&none);
  sigemptyset(&faults);
  sigaddset(&faults, SIGFPE);
  sigaddset(&faults, SIGSEGV);
  sigprocmask(SIG_BLOCK, &faults, NULL);

  signal(SIGFPE, SIG_IGN);
  kill(getpid(), SIGFPE);
  CHECK(is_pending(SIGFPE) && ppoll(NULL, 0, &moment, &none) == 0 && !is_pending(SIGFPE));
  raise(SIGFPE);
  CHECK(is_pending(SIGFPE) && ppoll(NULL, 0, &moment, &none) == 0 && !is_pending(SIGFPE));

  CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
  siginfo_t info;
  kill(getpid(), SIGSEGV);
  CHECK(sigtimedwait(&faults, &info, &at_once) == SIGSEGV && info.si_pid == getpid() && !is_pending(SIGSEGV));

  struct signalfd_siginfo record;
  const int descriptor = signalfd(-1, &faults, SFD_NONBLOCK);
  kill(getpid(), SIGSEGV);
  CHECK(poll(&(struct pollfd){descriptor, POLLIN}, 1, -1) == 1);
  CHECK(read(descriptor, &record, sizeof record) == sizeof record && (int)record.ssi_pid == getpid());
  CHECK(read(descriptor, &record, sizeof record) == -1 && !is_pending(SIGSEGV));
  return 0;
}
