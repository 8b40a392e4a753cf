// Queued signals arrive in order with their values: by sigwaitinfo, signalfd and handler.
#include <signal.h>
#include <sys/signalfd.h>

#include "support.h"

static volatile int next = 2;

static void on_signal(int number, siginfo_t* info, void* context) { CHECK(info->si_value.sival_int == next++); }

int main(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGRTMIN + 1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  sigaction(SIGRTMIN + 1, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
  for (long i = 0; i < 50; i++) CHECK(sigqueue(getpid(), SIGRTMIN + 1, (union sigval){.sival_ptr = (void*)i}) == 0);
  siginfo_t info;
  CHECK(sigwaitinfo(&set, &info) == SIGRTMIN + 1 && info.si_value.sival_int == 0);
  struct signalfd_siginfo record;
  CHECK(read(signalfd(-1, &set, 0), &record, sizeof record) == sizeof record && record.ssi_int == 1);
  sigprocmask(SIG_UNBLOCK, &set, NULL);
  for (int i = 0; i < 20000 && next < 50; i++) usleep(1000);
  CHECK(next == 50);
  return 0;
}
