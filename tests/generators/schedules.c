// usage: schedules SEED
// Threads do a random mix of what makes a translator stop the world, retire code or start over. What they
// print does not depend on their schedule.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "random.h"

enum { kMaxThreads = 5, kSteps = 24, kMailboxes = 4 };

static char* own_path;
static atomic_int signals_sent, signals_handled, stop_spinning;
static void* _Atomic mailbox[kMailboxes];
// The C library does not survive a fork in the middle of dlopen.
static pthread_rwlock_t loading = PTHREAD_RWLOCK_INITIALIZER;

static uint64_t compute(uint64_t value) {
  char text[64];
  for (int round = 0; round < 20; ++round) {
    snprintf(text, sizeof text, "%lu %g", value, (double)(value % 1000) / 7);
    value = mix(strtoull(text, NULL, 10), strlen(text));
  }
  return value;
}

static void* compute_in_thread(void* value) { return (void*)compute((uintptr_t)value); }

static uint64_t in_new_thread(uint64_t value) {
  pthread_t thread;
  void* result = NULL;
  REQUIRE(pthread_create(&thread, NULL, compute_in_thread, (void*)value) == 0);
  REQUIRE(pthread_join(thread, &result) == 0);
  return (uintptr_t)result;
}

static int status_of(pid_t child) {
  int status = 0;
  REQUIRE(child > 0);
  while (waitpid(child, &status, __WALL) != child) REQUIRE(errno == EINTR);
  REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) >= 32 && WEXITSTATUS(status) < 64);
  return status;
}

static int exit_code(uint64_t value) { return 32 + (int)(value % 32); }

static uint64_t fork_and_start_thread(uint64_t value) {
  pthread_rwlock_wrlock(&loading);
  const pid_t child = fork();
  if (child == 0) _exit(exit_code(in_new_thread(value)));
  pthread_rwlock_unlock(&loading);
  return status_of(child);
}

// With no exit signal, so the checker cannot leave it to its own C library either.
static uint64_t fork_raw(uint64_t value) {
  pthread_rwlock_wrlock(&loading);
  const pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (child == 0) _exit(exit_code(mix(value, 1)));
  pthread_rwlock_unlock(&loading);
  return status_of(child);
}

static uint64_t run_program(uint64_t value) {
  char number[24];
  snprintf(number, sizeof number, "%lu", value);
  char* arguments[] = {own_path, "child", number, NULL};
  pid_t child = 0;
  if (value % 2 == 0) {
    REQUIRE(posix_spawn(&child, own_path, NULL, NULL, arguments, environ) == 0);
  } else if ((child = fork()) == 0) {
    execv(own_path, arguments);
    _exit(1);
  }
  return status_of(child);
}

static uint64_t use_plugin(uint64_t value) {
  char path[4096];
  snprintf(path, sizeof path, "%s-plugin-%d.so", own_path, (int)(value % 2));
  pthread_rwlock_rdlock(&loading);
  void* plugin = dlopen(path, RTLD_NOW);
  REQUIRE(plugin != NULL);
  value = ((uint64_t(*)(uint64_t))dlsym(plugin, "transform"))(value);
  dlclose(plugin);
  pthread_rwlock_unlock(&loading);
  return value;
}

// Each function is a translation of its own, so a small code cache fills up.
static uint64_t fill_code_cache(uint64_t value) {
  enum { kFunctions = 600, kSize = 8 };
  const size_t bytes = (size_t)kFunctions * kSize;
  uint8_t* code = mmap(NULL, bytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(code != MAP_FAILED);
  for (uint8_t* next = code; next != code + bytes; next += kSize) {
    const uint64_t returns_constant = 0xC300000000B8 | (value & UINT32_MAX) << 8;
    memcpy(next, &returns_constant, kSize);
    value = mix(value, ((uint32_t(*)(void))next)());
  }
  munmap(code, bytes);
  return value;
}

static void count_signal(int signal) {
  if (signal != SIGALRM) ++signals_handled;
}

// Queued signals are never merged, so all of them must arrive.
static uint64_t send_signals(uint64_t value) {
  for (unsigned count = 1 + value % 4; count > 0; --count) {
    ++signals_sent;
    REQUIRE((value & 4 ? pthread_kill(pthread_self(), SIGRTMIN)
                       : sigqueue(getpid(), SIGRTMIN, (union sigval){0})) == 0);
  }
  return value;
}

static uint64_t block_signals_for_a_while(uint64_t value) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  value = compute(value);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return value;
}

static uint64_t pass_blocks(uint64_t value) {
  for (int round = 0; round < 50; ++round) {
    const size_t size = 1 + next_random(&value) % (round == 0 ? 1 << 20 : 300);
    free(atomic_exchange(&mailbox[value % kMailboxes], memset(malloc(size), round, size)));
  }
  return value;
}

static uint64_t ask_heap_size(uint64_t value) {
  for (int round = 0; round < 4; ++round) REQUIRE(mallinfo2().uordblks < 1UL << 40);
  return value;
}

static uint64_t (*const kActions[])(uint64_t) = {
    compute,         in_new_thread, fork_and_start_thread,     fork_raw,    run_program,  use_plugin,
    fill_code_cache, send_signals,  block_signals_for_a_while, pass_blocks, ask_heap_size};
enum { kActionCount = sizeof kActions / sizeof *kActions };

// Each program leaves some actions out, so that the others meet more often.
static unsigned chosen_actions;

static void* work(void* seed) {
  uint64_t state = (uintptr_t)seed, sum = 0;
  for (int step = 0; step < kSteps; ++step) {
    const unsigned action = below(&state, kActionCount);
    if ((chosen_actions >> action & 1) != 0) sum = mix(sum, kActions[action](next_random(&state)));
  }
  return (void*)sum;
}

static void* spin(void* unused) {
  for (unsigned round = 0; !stop_spinning; ++round) round % 64 == 0 ? sched_yield() : getppid();
  return unused;
}

int main(int argc, char** argv) {
  if (argc == 3) return exit_code(in_new_thread(strtoull(argv[2], NULL, 10)));
  REQUIRE(argc == 2);
  own_path = argv[0];
  uint64_t state = strtoull(argv[1], NULL, 10);
  chosen_actions = next_random(&state);
  const struct sigaction counting = {.sa_handler = count_signal, .sa_flags = SA_RESTART};
  sigaction(SIGRTMIN, &counting, NULL);
  sigaction(SIGALRM, &counting, NULL);
  const struct timeval interval = {0, below(&state, 2) * (2000 + below(&state, 5000))};
  setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);

  const int count = 2 + (int)below(&state, kMaxThreads - 1), has_spinner = below(&state, 3) == 0;
  pthread_t threads[kMaxThreads], spinner;
  if (has_spinner) pthread_create(&spinner, NULL, spin, NULL);
  for (int index = 0; index < count; ++index)
    pthread_create(&threads[index], NULL, work, (void*)next_random(&state));
  for (int index = 0; index < count; ++index) {
    void* sum = NULL;
    pthread_join(threads[index], &sum);
    printf("thread %d: %p\n", index, sum);
  }
  stop_spinning = 1;
  if (has_spinner) pthread_join(spinner, NULL);
  while (signals_handled != signals_sent) sched_yield();
  printf("%d signals\n", signals_handled);
  for (int index = 0; index < kMailboxes; ++index) free(mailbox[index]);
  return 0;
}
