// Programs with a known split of time. Each prints the seconds that its parts really took, so the truth
// holds on a loaded machine too.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline))
#define CALLED static __attribute__((noipa))

static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

INLINED void spin(double seconds) {
  const double end = now(CLOCK_THREAD_CPUTIME_ID) + seconds;
  while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (int i = 0; i < 500000; ++i) __asm__ volatile("nop");  // @spin
  }
}

static clockid_t truth_clock = CLOCK_THREAD_CPUTIME_ID;
#define PART(name, ...)                                     \
  do {                                                      \
    const double start = now(truth_clock);                  \
    name(__VA_ARGS__);                                      \
    dprintf(1, "%s %f\n", #name, now(truth_clock) - start); \
  } while (0)

INLINED void heavy(void) { spin(0.18); }
INLINED void medium(void) { spin(0.09); }
INLINED void light(void) { spin(0.03); }
CALLED int nap(void) { return usleep(300000) + 1; }  // no tail call, which would leave no frame

CALLED void* run_heavy(void* unused) {
  for (int i = 0; i < 2; ++i) PART(heavy);
  return unused;
}
CALLED void* run_medium(void* unused) {
  for (int i = 0; i < 2; ++i) PART(medium);
  return unused;
}

CALLED void brief(void) { spin(0.002); }
CALLED void* run_brief(void* unused) {
  PART(brief);
  return unused;
}

CALLED void descend(int depth, int frame_size) {
  volatile char frame[frame_size];
  memset((char*)frame, 0, frame_size);
  if (depth == 50) PART(medium);
  if (depth == 0) PART(heavy);
  if (depth > 0) descend(depth - 1, frame_size);
  frame[0] = 1;
}

CALLED void with_buffer(void) {
  char buffer[32768];
  __asm__ volatile("" : : "r"(buffer) : "memory");
  for (int i = 0; i < 2; ++i) PART(heavy);
}

CALLED void handler(int signal) { PART(medium); }

// `mov ecx, N; dec ecx; jnz; ret`, twice: the first copy has a name in the perf map.
CALLED void run_generated_code(void) {
  static const unsigned char kLoop[] = {0xb9, 0, 0, 0, 0x10, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
  char* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%lx 10 jit named loop\n", (unsigned long)code);
  fclose(map);
  for (int copy = 0; copy < 2; ++copy) ((void (*)(void))memcpy(code + 64 * copy, kLoop, sizeof kLoop))();
}

int main(int argc, char** argv) {
  const char* mode = argv[1];
  if (argc > 2) truth_clock = CLOCK_MONOTONIC;
  if (!strcmp(mode, "inlined")) {
    for (int i = 0; i < 2; ++i) {
      PART(heavy);
      PART(medium);
      PART(light);
    }
  } else if (!strcmp(mode, "threads")) {
    pthread_t threads[2];
    pthread_create(&threads[0], 0, run_heavy, 0);
    pthread_create(&threads[1], 0, run_medium, 0);
    PART(light);
    for (int i = 0; i < 2; ++i) pthread_join(threads[i], 0);
  } else if (!strcmp(mode, "brief")) {
    for (int i = 0; i < 200; ++i) {
      pthread_t thread;
      pthread_create(&thread, 0, run_brief, 0);
      pthread_join(thread, 0);
    }
    run_heavy(0);
  } else if (!strcmp(mode, "children")) {
    if (fork() == 0) _exit(run_heavy(0) != 0);
    if (vfork() == 0) execl(argv[0], argv[0], "signal", (char*)0);
    while (wait(0) > 0) continue;
  } else if (!strcmp(mode, "asleep")) {
    for (int i = 0; i < 2; ++i) {
      PART(heavy);
      PART(nap);
      PART(medium);
    }
  } else if (!strcmp(mode, "recursive")) {
    for (int i = 0; i < 2; ++i) descend(200, 16);
  } else if (!strcmp(mode, "deep")) {
    descend(200, 1024);
  } else if (!strcmp(mode, "vast")) {
    descend(60, 100000);
  } else if (!strcmp(mode, "sparse")) {
    with_buffer();
  } else if (!strcmp(mode, "signal")) {
    signal(SIGUSR1, handler);
    for (int i = 0; i < 2; ++i) raise(SIGUSR1);
  } else if (!strcmp(mode, "generated")) {
    run_generated_code();
  } else if (!strcmp(mode, "phases")) {
    while (argc > 2 && now(CLOCK_MONOTONIC) < atof(argv[2])) continue;
    for (;;) run_medium(0);
  }
  return 0;
}
