// Exits with 0 if no system call showed that the program was being stopped.
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char block[16 << 20];

static void wait_for_nothing(int milliseconds) {
  struct epoll_event event;
  assert(epoll_wait(epoll_create1(0), &event, 1, milliseconds) == 0);
}

// The rest is spent asleep or in the kernel, where an ordinary user's perf events take no samples.
static void compute(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {
    for (int i = 0; i < 500000; ++i) __asm__ volatile("nop");
  }
}

int main(void) {
  assert(dup(0) == 3);
  compute();

  // The child's SIGCHLD is ignored, yet under ptrace it ends the wait.
  if (fork() == 0) _exit(usleep(20000));
  wait_for_nothing(150);
  for (int i = 0; i < 50; ++i) wait_for_nothing(1);

  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  assert(sigtimedwait(&set, 0, &(struct timespec){0, 50000000}) == -1 && errno == EAGAIN);

  int ends[2];
  assert(pipe(ends) == 0);
  if (fork() == 0) {
    close(ends[1]);
    long total = 0;
    for (long size; (size = read(ends[0], block, 4096)) > 0;) total += size;
    _exit(total != 3 * sizeof block);
  }
  const int zero = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < 3; ++i) {
    assert(read(zero, block, sizeof block) == sizeof block);
    assert(write(ends[1], block, sizeof block) == sizeof block);
  }
  close(ends[1]);
  for (int status; wait(&status) > 0;) assert(status == 0);
  return 0;
}
