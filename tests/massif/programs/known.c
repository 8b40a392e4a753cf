// Each case has a heap whose shape is known. None calls stdio, which would allocate.
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : abort())

static void* xmalloc(size_t size) { return malloc(size); }
static void* table(void) { return xmalloc(40000); }
static void* buffer(void) { return calloc(100, 100); }
static void* late(void) { return malloc(50001); }
static void scratch(void) { free(malloc(100)); }

// The peak is one byte above an earlier one, and nothing is freed after it.
static void sites(void) {
  for (int i = 0; i < 1000; ++i) scratch();
  void *first = table(), *second = buffer();
  free(first);
  free(second);
  late();
}

static void families(void) {
  char* grown = NULL;
  for (size_t size = 1; size < 3000000; size += size / 3 + 1) {
    grown = realloc(grown, size);
    CHECK(size == 1 || grown[0] == 7);
    grown[0] = grown[size - 1] = 7;
  }
  void* aligned = NULL;
  CHECK(posix_memalign(&aligned, 4096, 5000) == 0 && (uintptr_t)aligned % 4096 == 0);
  CHECK((uintptr_t)memalign(256, 300) % 256 == 0);
  CHECK(malloc_usable_size(strdup("abc")) >= 4);
  free(aligned);
  grown = realloc(grown, 10);
  CHECK(grown[0] == 7);
  free(grown);
}

static void failures(void) {
  volatile size_t huge = SIZE_MAX / 2;
  void* kept = malloc(10);
  errno = 0;
  CHECK(malloc(huge) == NULL && errno == ENOMEM);
  CHECK(calloc(huge, 4) == NULL && realloc(kept, huge) == NULL);
  CHECK(posix_memalign(&kept, 24, 8) == EINVAL);
}

static void spin(void) {
  for (long turns = 1000000; turns > 0; turns = 0) __asm__ volatile("1: nop; dec %0; jnz 1b" : "+r"(turns));
}

// Lasts long enough to fill a timeline in milliseconds on any host.
static void paced(void) {
  for (int round = 0; round < 60; ++round) {
    for (int i = 0; i < 1000; ++i) scratch();
    table();
    usleep(2000);
  }
}

static void* branches(int depth) {
  return depth == 0 ? malloc(64) : (branches(depth - 1), branches(depth - 1));
}

static int descend(int depth) {
  volatile char frame[10000];
  frame[0] = 1;
  return depth == 1 ? 0 : descend(depth - 1) + frame[0];
}

enum { kThreads = 4, kBlocks = 3000 };
static pthread_barrier_t barrier;
static void* held[kThreads][kBlocks];
static void* hold(size_t size) { return malloc(size); }

// The third round is the highest, by a little. Each thread frees its neighbour's blocks.
static void* worker(void* argument) {
  const long self = (long)argument;
  for (int round = 0; round < 5; ++round) {
    for (int i = 0; i < kBlocks; ++i) held[self][i] = hold(round == 2 && i == 5 ? 128 : 96);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < kBlocks; ++i) free(held[(self + 1) % kThreads][i]);
    for (int i = 0; i < kBlocks; ++i) scratch();
    pthread_barrier_wait(&barrier);
  }
  return NULL;
}

static void threads(void) {
  pthread_t ids[kThreads];
  pthread_barrier_init(&barrier, NULL, kThreads);
  for (long i = 0; i < kThreads; ++i) pthread_create(&ids[i], NULL, worker, (void*)i);
  for (int i = 0; i < kThreads; ++i) pthread_join(ids[i], NULL);
}

static void pages(void) {
  char* start = mmap(NULL, 64 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  start = mremap(start, 64 << 20, 100 << 20, MREMAP_MAYMOVE);
  munmap(start + (10 << 20), 60 << 20);
}

static void forks(void) {
  table();
  if (fork() == 0) _exit(late() == NULL);
  wait(NULL);
  CHECK(system("exit 0") == 0);
}

// The client request marker of valgrind.h.
static void request(uintptr_t code, const void* first, uintptr_t second, uintptr_t third) {
  volatile uintptr_t words[6] = {code, (uintptr_t)first, second, third};
  uintptr_t result = 0;
  __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                   : "+d"(result)
                   : "a"(words)
                   : "cc", "memory");
}

static void requests(void) {
  enum { kMonitor = 0x1202, kMallocLike = 0x1301, kFreeLike = 0x1302, kResize = 0x130b };
  static char pool[10000];
  request(kMallocLike, pool, 1000, 0);
  request(kMonitor, "snapshot", 0, 0);
  request(kMallocLike, pool + 2000, 2000, 0);
  request(kResize, pool + 2000, 2000, 5000);
  request(kFreeLike, pool, 0, 0);
  request(kFreeLike, pool, 0, 0);
  request(kMonitor, "detailed_snapshot detailed", 0, 0);
  request(kMonitor, "all_snapshots all", 0, 0);
  request(kMonitor, "snapshot absent/file", 0, 0);
}

int main(int argc, char** argv) {
#define IS(name) (argc > 1 && strcmp(argv[1], name) == 0)
  if (IS("sites")) sites();
  if (IS("families")) families();
  if (IS("failures")) failures();
  if (IS("spin")) table(), spin(), late();
  if (IS("paced")) paced();
  if (IS("branches")) branches(13);
  if (IS("stack")) descend(100);
  if (IS("threads")) threads();
  if (IS("pages")) pages();
  if (IS("fork")) forks();
  if (IS("requests")) requests();
  if (IS("exec")) late(), execl("/bin/true", "true", NULL);
  if (IS("crash")) late(), *(volatile int*)8 = 1;
  if (IS("interrupt")) late(), signal(SIGINT, SIG_DFL), raise(SIGINT);
  return 0;
}
