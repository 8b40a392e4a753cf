// Each action of a seccomp filter works as it does natively, also on calls that the runtime emulates.
// BUILD: gcc -O2 -pthread
// VALGRIND-DIFFERS: it has no seccomp call, and filters act on its own calls
#define _GNU_SOURCE
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "support.h"

static char* program;
static int go[2];

static long filter(int call, unsigned action, unsigned flags) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog whole;
  memset(&whole, 0, sizeof whole);
  whole.len = 4;
  whole.filter = rules;
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &whole);
}

static void* fails_after_go(void* unused) {
  char byte;
  CHECK(read(go[0], &byte, 1) == 1);
  return (void*)(long)(syscall(SYS_getppid) == -1);
}

static long result_of(pthread_t thread) {
  void* result;
  CHECK(write(go[1], "", 1) == 1 && pthread_join(thread, &result) == 0);
  return (long)result;
}

static pthread_t start(void* (*function)(void*)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
  return thread;
}

static void errors(void) {
  CHECK(filter(SYS_mmap, SECCOMP_RET_ERRNO | EDOM, 0) == 0 && filter(SYS_mmap, SECCOMP_RET_ERRNO | ERANGE, 0) == 0);
  CHECK(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED && errno == ERANGE);
  CHECK(prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == SECCOMP_MODE_FILTER);
  CHECK(filter(SYS_getppid, SECCOMP_RET_TRACE, 0) == 0 && syscall(SYS_getppid) == -1 && errno == ENOSYS);
}

static void on_trap(int signal, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  CHECK(info->si_code == 1 && info->si_errno == 5 && info->si_syscall == SYS_brk && registers[REG_RAX] == SYS_brk);
  CHECK(info->si_arch == AUDIT_ARCH_X86_64 && info->si_call_addr == (void*)registers[REG_RIP]);
  registers[REG_RAX] = 42;
}

static void trap(void) {
  const struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
  sigaction(SIGSYS, &action, NULL);
  CHECK(filter(SYS_brk, SECCOMP_RET_TRAP | 5, 0) == 0 && syscall(SYS_brk, 0L) == 42);
  signal(SIGSYS, SIG_IGN);
  KEEP(syscall(SYS_brk, 0L));  // EXPECT: FatalSignal signal=SIGSYS
}

static void threads(void) {
  pthread_t older = start(fails_after_go);
  CHECK(filter(SYS_getppid, SECCOMP_RET_ERRNO | EDOM, 0) == 0);
  CHECK(result_of(older) == 0 && result_of(start(fails_after_go)) == 1);
}

static void all_threads(void) {
  pthread_t older = start(fails_after_go);
  CHECK(filter(SYS_getppid, SECCOMP_RET_ERRNO | EDOM, SECCOMP_FILTER_FLAG_TSYNC) == 0 && result_of(older) == 1);
}

static void kill_thread(void) {
  CHECK(filter(SYS_getppid, SECCOMP_RET_KILL_THREAD, 0) == 0 && result_of(start(fails_after_go)) == 0);
  KEEP(syscall(SYS_getppid));  // EXPECT: FatalSignal signal=SIGSYS
}

static void through_exec(void) {
  const pid_t child = vfork();
  if (child == 0) {
    filter(SYS_getppid, SECCOMP_RET_ERRNO | EDOM, 0);
    execl(program, program, "filtered", NULL);
    _exit(2);
  }
  int status;
  CHECK(wait(&status) == child && status == 0 && syscall(SYS_getppid) > 0);
}

static int listener;

static void* supervise(void* unused) {
  char byte;
  CHECK(read(go[0], &byte, 1) == 1);
  struct seccomp_notif request = {0};
  CHECK(ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0);
  struct seccomp_notif_resp answer = {request.id, request.data.nr};
  CHECK(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0);
  return NULL;
}

// The runtime asks for the process's id too, when nobody is left to answer.
static void notification(void) {
  pthread_t supervisor = start(supervise);
  listener = filter(SYS_getpid, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);
  if (listener < 0) _exit(0);
  CHECK(write(go[1], "", 1) == 1 && syscall(SYS_getpid) == SYS_getpid && pthread_join(supervisor, NULL) == 0);
}

static void strict_mode(void) {
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) != 0) _exit(0);  // the host has a filter of its own
  CHECK(write(1, "strict\n", 7) == 7);
  KEEP(syscall(SYS_getppid));  // ALLOW: FatalSignal signal=SIGKILL
  _exit(1);
}

int main(int argc, char** argv) {
  if (argc > 1) return syscall(SYS_getppid) != -1 || errno != EDOM;
  program = argv[0];
  prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) != -1 || errno != EFAULT) SKIP("no seccomp");
  void (*const tests[])(void) = {errors, trap, threads, all_threads, kill_thread, through_exec, notification, strict_mode};
  for (unsigned i = 0; i < sizeof tests / sizeof *tests; i++) {
    if (fork() == 0) {
      CHECK(pipe(go) == 0);
      tests[i]();
      _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && (status == 0 || WIFSIGNALED(status)));
    if (tests[i] == strict_mode) CHECK(status == 0 || WTERMSIG(status) == SIGKILL);
    else CHECK(WTERMSIG(status) == (tests[i] == trap || tests[i] == kill_thread ? SIGSYS : 0));
  }
  return 0;
}
