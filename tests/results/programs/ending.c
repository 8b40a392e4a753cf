// Takes the steps that its arguments name, in order. "serve" does the work that each tool must tell of.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void need(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "this host does not allow %s\n", what);
  _exit(77);
}

static inline __attribute__((always_inline)) void overrun(volatile char* block) {
  block[4001] = 1;  // @overrun
}

void* volatile kept;

static void respond(void) {
  kept = malloc(4001);
  overrun(kept);
  for (volatile long left = getenv("SPIN") ? atol(getenv("SPIN")) : 0; left > 0; --left) {
  }
}

static void set_limit(int resource, rlim_t value) {
  const struct rlimit limit = {value, value};
  if (setrlimit(resource, &limit) != 0) abort();
}

static void gain_rights(void) { need(geteuid() == 0 || unshare(CLONE_NEWUSER) == 0, "user namespaces"); }

// The parent waits for all its children, and ends with their number less one, or else with the last status.
static void go_on_in_child(void) {
  const pid_t child = fork();
  if (child == 0) return;
  int children = 0, status = 0;
  while (waitpid(-1, &status, __WALL) > 0) ++children;
  exit(children != 1 ? 100 + children : getenv("IGNORE_CHILD") ? 0 : WEXITSTATUS(status));
}

// Children with the parent's own table of descriptors, more of them than could each leave a few behind.
static void clone_sharing_descriptors(void) {
  const int lowest_free = dup(0);
  close(lowest_free);
  for (int child = 0; child < 40; ++child) {
    int status = 0;
    if (syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0) == 0) _exit(0);
    if (wait(&status) < 0 || status != 0) exit(4);
  }
  if (dup(0) != lowest_free) exit(5);
}

static _Atomic int spawning, outliving;

// The child outlives its parent process, and then runs code that is new and makes a mapping.
static void* spawn(void* outlives) {
  const pid_t parent = getpid();
  for (;;) {
    const pid_t child = vfork();
    if (child == 0) {
      outlives ? ++outliving : ++spawning;
      while (outlives && getppid() == parent)
        munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0), 4096);
      if (outlives) dprintf(1, "the child went on\n");
      _exit(0);
    }
    waitpid(child, NULL, 0);
    syscall(SYS_futex, &spawning, 0, -1, NULL);
  }
}

static void start_spawning(void) {
  pthread_t thread;
  for (long i = 0; i < 4; ++i) pthread_create(&thread, NULL, spawn, (void*)(i % 2));
  while (spawning < 30 || outliving < 2) sched_yield();
}

static void install_filter(struct sock_filter* rules, unsigned short count) {
  const struct sock_fprog filter = {count, rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) == 0, "seccomp");
}

#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

int main(int argc, char** argv) {
  free(malloc(1));
  for (int i = 1; i < argc; ++i) {
#define STEP(name) else if (strcmp(argv[i], name) == 0)
    if (0) {
    }
    STEP("serve") respond();
    STEP("_exit") _exit(0);
    STEP("term") raise(SIGTERM);
    STEP("kill") raise(SIGKILL);
    STEP("crash") __builtin_trap();
    STEP("exec") execl("/bin/sh", "sh", "-c", "echo the next program ran", NULL);
    STEP("failed-exec") execl("/", "/", NULL);
    STEP("exec-self") {
      argv[i] = argv[0];
      execv(argv[0], argv + i);
      abort();
    }
    STEP("fork") go_on_in_child();
    STEP("fork-sharing-descriptors") clone_sharing_descriptors();
    STEP("spawning") start_spawning();
    STEP("subreaper") prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    STEP("pid-namespace") {
      gain_rights();
      need(unshare(CLONE_NEWPID) == 0, "PID namespaces");
    }
    STEP("be-first") {
      if (getpid() != 1) return 3;
    }
    STEP("chroot") {
      mkdir("empty", 0755);
      gain_rights();
      need(chroot("empty") == 0 && chdir("/") == 0, "chroot");
    }
    STEP("setuid") need(setgid(65534) == 0 && setuid(65534) == 0, "another user");
    STEP("no-processes") set_limit(RLIMIT_NPROC, 0);
    STEP("no-descriptors") set_limit(RLIMIT_NOFILE, 0);
    STEP("no-file-size") set_limit(RLIMIT_FSIZE, 0);
    STEP("leak-descriptors") while (open("/dev/null", O_RDONLY) >= 0);
    STEP("close-descriptors") for (int fd = 0; fd < 300; ++fd) close(fd);
    STEP("seccomp") {
      struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                    ON(SYS_exit_group, SECCOMP_RET_ALLOW),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
      install_filter(rules, sizeof rules / sizeof *rules);
    }
    STEP("forbid-sockets") {
      struct sock_filter rules[] = {
          BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ON(SYS_getppid, SECCOMP_RET_KILL_PROCESS),
          ON(SYS_socketpair, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
      install_filter(rules, sizeof rules / sizeof *rules);
    }
    STEP("forbidden-call") getppid();
    STEP("delete-program") unlink(argv[0]);
    STEP("replace-program") rename("next", argv[0]);
    STEP("delete-outputs") system("rm out.*");
    STEP("name-thread") prctl(PR_SET_NAME, "a\033[2Jb");
  }
  return 0;
}
