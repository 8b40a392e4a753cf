// The kernel decides on clone's rarer flags, for threads and for children that share memory.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it refuses such clones
#include <errno.h>
#include <linux/sched.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support.h"

enum { kThread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD };
static _Alignas(16) char stacks[4][65536];
static volatile int seen;

static int note_id(void* unused) { return seen = syscall(SYS_gettid), 0; }

static int start(int flags, int* word) {
  static int next;
  seen = 0;
  return clone(note_id, stacks[next++] + sizeof stacks[0], flags, NULL, word);
}

static void print_refusal(struct clone_args request) {
  const long result = syscall(SYS_clone3, &request, sizeof request);
  if (result == 0) _exit(1);
  CHECK(result == -1);
  puts(strerror(errno));
}

int main(void) {
  // The parent waits for this thread.
  int id = start(kThread | CLONE_VFORK, NULL);
  CHECK(id > 0 && seen == id);

  struct pollfd thread = {.fd = -1, .events = POLLIN};
  id = start(kThread | CLONE_PIDFD, &thread.fd);
  CHECK(id < 0 ? errno == EINVAL : poll(&thread, 1, -1) == 1 && seen == id);

  // The parent has its own number for the first process of a namespace.
  int stored = 0, status;
  id = start(CLONE_VM | CLONE_NEWPID | CLONE_PARENT_SETTID | SIGCHLD, &stored);
  CHECK(id < 0 || (id > 1 && stored == id && waitpid(id, &status, 0) == id && status == 0 && seen == 1));

  CHECK(start(kThread | CLONE_NEWNS, NULL) == -1 && errno == EINVAL);
  print_refusal((struct clone_args){.flags = CLONE_VM | CLONE_VFORK | CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = 999});
  print_refusal((struct clone_args){.flags = kThread, .exit_signal = SIGCHLD});
  print_refusal((struct clone_args){.flags = kThread | 1ULL << 62});
  return 0;
}
