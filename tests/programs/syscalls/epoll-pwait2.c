// epoll_pwait2 works and the event it returns is defined.
// BUILD: gcc -O2
#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <time.h>

#include "support.h"

int main(void) {
  int set = epoll_create1(0), ready = eventfd(1, 0);
  struct epoll_event want = {.events = EPOLLIN, .data.u64 = 77}, got;
  struct timespec limit = {1, 0};
  epoll_ctl(set, EPOLL_CTL_ADD, ready, &want);
  long n = syscall(SYS_epoll_pwait2, set, &got, 1, &limit, NULL, 8L);
  if (n < 0 && (errno == ENOSYS || errno == EPERM)) SKIP("epoll_pwait2 is not available");
  CHECK(n == 1);
  printf("tag %d\n", (int)got.data.u64);
  return 0;
}
