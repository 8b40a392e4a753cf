// Everyday calls whose structs are only partly set, and whose results are defined.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/time.h>
#include <time.h>

#include "support.h"

static void ignore(int number) {}

int main(void) {
  int ends[2], waiting;
  CHECK(pipe(ends) == 0 && write(ends[1], "ab", 2) == 2);
  CHECK(ioctl(ends[0], FIONREAD, &waiting) == 0 && waiting == 2);

  struct pollfd polled;
  polled.fd = ends[0];
  polled.events = POLLIN;
  CHECK(poll(&polled, 1, 0) == 1 && polled.revents == POLLIN);

  struct epoll_event wanted, ready[4];
  wanted.events = EPOLLIN;
  wanted.data.fd = ends[0];
  const int set = epoll_create1(0);
  CHECK(epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &wanted) == 0);
  CHECK(epoll_wait(set, ready, 4, 0) == 1 && ready[0].data.fd == ends[0]);

  struct flock lock;
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  lock.l_start = lock.l_len = 0;
  const int file = open("locked", O_RDWR | O_CREAT, 0600);
  CHECK(fcntl(file, F_SETLK, &lock) == 0 && fcntl(file, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK);

  struct sigaction action, previous;
  action.sa_handler = ignore;
  action.sa_flags = 0;
  sigemptyset(&action.sa_mask);
  CHECK(sigaction(SIGALRM, &action, &previous) == 0 && previous.sa_handler != ignore);

  struct timespec remaining;
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
  CHECK(nanosleep(&(struct timespec){20, 0}, &remaining) == -1 && remaining.tv_sec > 0);
  signal(SIGALRM, SIG_IGN);
  return 0;
}
