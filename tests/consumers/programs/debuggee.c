// A program with a scene for each thing that gdb can do.
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int counter;
volatile int setting = 7;
volatile int go_on = 1;
__thread int own = 5;

int twice(int value) {
  int doubled = 2 * value;
  return doubled;
}
double half(double value) { return value / 2; }

static int count(void) {
  char* block = malloc(8);
  for (int round = 1; round <= 3; ++round) counter += twice(round);
  free(block);
  printf("counter %d\n", counter + setting);
  return 3;
}

static void* work(void* argument) {
  own = (int)(long)argument;
  for (int round = 0; round < 20; ++round) twice(own);
  return NULL;
}

static int threads(void) {
  pthread_t workers[3];
  for (long index = 0; index < 3; ++index) pthread_create(&workers[index], NULL, work, (void*)(10 + index));
  for (int index = 0; index < 3; ++index) pthread_join(workers[index], NULL);
  return 0;
}

static void on_signal(int number) { counter = number; }

static int signals(void) {
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  printf("handled %d\n", counter);
  fflush(stdout);
  return *(volatile int*)8;
}

static int forks(void) {
  if (fork() == 0) _exit(twice(2));
  int status;
  wait(&status);
  return twice(WEXITSTATUS(status));
}

// With every signal blocked, in calls that a handler would cut short.
static int waits(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  getchar();
  struct timespec brief = {0, 300000000};
  int slept = nanosleep(&brief, NULL), polled = poll(NULL, 0, 300), caught = sigtimedwait(&all, NULL, &brief);
  const int timed_out = errno == EAGAIN;
  // As sleep() does, with the remainder written over the request.
  struct timespec before, after;
  clock_gettime(CLOCK_MONOTONIC, &before);
  nanosleep(&brief, &brief);
  clock_gettime(CLOCK_MONOTONIC, &after);
  const long took = (after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec;
  printf("waited %d %d %d %d %d\n", slept, polled, caught, timed_out,
         took >= 300000000 && brief.tv_nsec == 300000000);
  return 0;
}

static int misuses(void) {
  char* volatile text = calloc(1, 1);
  free(text);
  free(text);
  setting = strlen(text);
  return 0;
}

static int handles_and_misuses(void) {
  signal(SIGUSR1, on_signal);
  return misuses();
}

static void* sleeps(void* barrier) {
  pthread_barrier_wait(barrier);
  for (;;) pause();
}

// With a second thread, and one word in a reservation that no disk could hold.
static int crashes(void) {
  pthread_barrier_t started;
  pthread_t sleeper;
  pthread_barrier_init(&started, NULL, 2);
  pthread_create(&sleeper, NULL, sleeps, &started);
  pthread_barrier_wait(&started);
  char* text = strdup("on the heap");
  char* vast =
      mmap(NULL, 1L << 36, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  vast[1L << 35] = 42;
  return *(volatile int*)8;
}

static int loads(void) {
  int (*exponent)(double) = dlsym(dlopen("libm.so.6", RTLD_NOW), "ilogb");
  return exponent(8);
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "count";
  puts("started");
  fflush(stdout);
  if (strcmp(scene, "threads") == 0) return threads();
  if (strcmp(scene, "signals") == 0) return signals();
  if (strcmp(scene, "forks") == 0) return forks();
  if (strcmp(scene, "misuses") == 0) return misuses();
  if (strcmp(scene, "loads") == 0) return loads();
  if (strcmp(scene, "waits") == 0) return waits();
  if (strcmp(scene, "handles") == 0) return handles_and_misuses();
  if (strcmp(scene, "crashes") == 0) return crashes();
  if (strcmp(scene, "reads") == 0) return printf("read %zd\n", read(0, &counter, 4)) < 0;
  if (strcmp(scene, "count") == 0) return count();
  while (setting != 0) ++counter;
  puts("resumed");
  fflush(stdout);
  while (go_on) ++counter;
  return 0;
}
