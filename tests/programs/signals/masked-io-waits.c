// The waits of asynchronous I/O take a mask, under which a blocked signal's handler runs, even if they succeed.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it does not run the handler
#include <errno.h>
#include <linux/aio_abi.h>
#include <signal.h>

#include "../syscalls/ring.h"

static volatile int handled;
static void count(int number) { handled++; }

int main(void) {
  sigset_t none, blocked, now;
  sigemptyset(&none), sigemptyset(&blocked), sigaddset(&blocked, SIGUSR1);
  signal(SIGUSR1, count);
  sigprocmask(SIG_BLOCK, &blocked, NULL);

  struct ring ring = ring_open(0);
  raise(SIGUSR1);
  CHECK(syscall(SYS_io_uring_enter, ring.fd, 0, 1, IORING_ENTER_GETEVENTS, &none, 8L) == -1 && errno == EINTR && handled == 1);
  raise(SIGUSR1);
  ring_queue(&ring, (struct io_uring_sqe){.opcode = IORING_OP_NOP});
  struct io_uring_getevents_arg wait = {.sigmask = (uintptr_t)&none, .sigmask_sz = 8};
  CHECK(syscall(SYS_io_uring_enter, ring.fd, 1, 2, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &wait, sizeof wait) == 1);
  sigprocmask(SIG_UNBLOCK, &blocked, NULL);
  CHECK(handled == 2);
  sigprocmask(SIG_BLOCK, &blocked, NULL);

  aio_context_t context = 0;
  struct io_event event;
  if (syscall(SYS_io_setup, 4, &context) != 0) SKIP("asynchronous I/O is not available");
  raise(SIGUSR1);
  CHECK(syscall(SYS_io_pgetevents, context, 1L, 1L, &event, NULL, (uintptr_t[]){(uintptr_t)&none, 8}) == -1 && handled == 3);
  CHECK(sigprocmask(SIG_BLOCK, NULL, &now) == 0 && sigismember(&now, SIGUSR1));
  return 0;
}
