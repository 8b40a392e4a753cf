// Allocations and accesses whose figures are known. The argument names the case, and each site is a function.
#define _GNU_SOURCE
#include <fcntl.h>
#include <immintrin.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/dhat.h>

#define SITE(name) \
  static char* name(size_t size) { return calloc(1, size); }
#define CHECK(condition) ((condition) ? (void)0 : abort())

// Headers before Valgrind 3.22 lack DHAT_HISTOGRAM_MEMORY.
#define ASK_FOR_HISTOGRAM(block) \
  VALGRIND_DO_CLIENT_REQUEST_STMT(VG_USERREQ_TOOL_BASE('D', 'H') + 1, block, 0, 0, 0, 0)

static volatile long sink;

SITE(first);
SITE(second);
SITE(third);
SITE(fourth);

static void spin(long rounds) { __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)); }

static void peaks(void) {
  char* kept = first(100);
  char* blocks[3];
  for (int i = 0; i < 3; ++i) blocks[i] = second(1000);
  for (int i = 0; i < 3; ++i) free(blocks[i]);
  char* large = third(5000);
  spin(500000);
  free(large);
  free(fourth(0));
  sink = (long)kept;
}

static void fields(void) {
  for (int i = 0; i < 10; ++i) {
    char* block = first(40);
    *(volatile int*)block = i;
    sink = *(volatile long*)(block + 12);
    __asm__ volatile("addw $1, 30(%0)" : : "r"(block) : "memory", "cc");
    free(block);
  }
  char* hot = second(2);
  for (int i = 0; i < 70000; ++i) sink = *(volatile char*)hot;
  char* word = third(8);
  __asm__ volatile("lock addl $1, (%0); lock cmpxchg %%ecx, 4(%0)" : : "r"(word) : "memory", "cc", "rax");
  for (size_t size = 16; size <= 32; size += 16) *(volatile char*)fourth(size) = 1;
}

static void large(void) {
  char* block = first(3 << 20);
  for (int at = 0; at < 3 << 20; at += 4096) block[at + 4095] = 1;
  free(block);
  char* same_place = second(3 << 20);
  sink = *(volatile long*)(same_place + (3 << 20) - 8);
  char* asked = third(2000);
  asked[0] = 1;
  ASK_FOR_HISTOGRAM(asked);
  asked[1999] = 1;
  fourth(1025)[0] = 1;
}

static void growing(void) {
  char* block = first(100);
  block = realloc(block, 200);
  block[150] = 1;
  block = realloc(block, 50);
  char* buffer = second(70000);
  for (size_t size = 100000; size <= 400000; size += 100000) {
    buffer = realloc(buffer, size);
    buffer[size - 1] = 1;
  }
  free(buffer);
}

static void strings(void) {
  char *text = first(64), *copy = second(64), *bulk = third(64);
  strcpy(text, "abcdefghij");
  CHECK(strlen(text) == 10 && strchr(text, 'd') == text + 3 && strcmp(text, "abcX") > 0);
  CHECK(memcmp(text, "abcdefghij", 10) == 0 && strcasecmp(text, "ABCX") < 0);
  strncpy(copy, text, 20);
  memmove(copy + 1, copy, 30);
  memset(bulk, 1, 21);
  char *to = bulk + 32, *from = bulk;
  size_t count = 13;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  char* kernel = fourth(64);
  CHECK(read(open("/dev/zero", O_RDONLY), kernel, 9) == 9 &&
        write(open("/dev/null", O_WRONLY), kernel, 7) == 7);
}

static void comparison(void) {
  char *left = first(64), *right = second(64);
  right[11] = 1;
  CHECK(memcmp(left, right, 20) < 0);
}

__attribute__((target("avx2"))) static void vectors(void) {
  int* lanes = (int*)first(64);
  _mm256_maskstore_epi32(lanes, _mm256_setr_epi32(-1, 0, 0, -1, 0, 0, 0, 0), _mm256_set1_epi32(1));
  sink = _mm256_extract_epi32(_mm256_i32gather_epi32(lanes, _mm256_set1_epi32(10), 4), 0);
  _mm256_storeu_si256((__m256i*)(second(48) + 9), _mm256_set1_epi32(1));
}

enum { kThreads = 4, kRounds = 5000 };
static char* shared;
static char* handed_over[kThreads];

static void* work(void* slot) {
  for (int i = 0; i < kRounds; ++i) {
    char* own = second(24);
    *(volatile long*)own = *(volatile long*)(shared + 8);
    free(own);
  }
  *(char**)slot = third(16);
  (*(char**)slot)[3] = 1;
  return NULL;
}

static void threads(void) {
  shared = first(16);
  for (int generation = 0; generation < 2; ++generation) {
    pthread_t workers[kThreads];
    for (int i = 0; i < kThreads; ++i) pthread_create(&workers[i], NULL, work, &handed_over[i]);
    for (int i = 0; i < kThreads; ++i) {
      pthread_join(workers[i], NULL);
      free(handed_over[i]);
    }
  }
}

static void forks(void) {
  first(10)[0] = 1;
  if (fork() == 0) {
    second(20)[0] = 1;
    exit(0);
  }
  wait(NULL);
  third(30);
  abort();
}

static char* page;
static void open_page(int signal) {
  CHECK(signal == SIGSEGV && mprotect(page, 4096, PROT_READ | PROT_WRITE) == 0);
}

static void faults(void) {
  page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, open_page);
  char* text = strcpy(first(8), "seven!!");
  memcpy(page, text, 8);
  CHECK(strcmp(page, "seven!!") == 0);
}

static void events(void) {
  for (int i = 1; i <= 4; ++i) DHAT_AD_HOC_EVENT(i);
}

static void waste(void) {
  for (int i = 0; i < 1000; ++i) {
    char* scratch = first(8);
    *(volatile long*)scratch = i;
    sink = *(volatile long*)scratch;
    free(scratch);
  }
  memset(second(5000), 1, 5000);
  for (int i = 0; i < 100; ++i) sink = *(volatile long*)(third(256) + 16);
  char* used = fourth(4000);
  memcpy(used, used + 2000, 2000);
  spin(10000);
}

int main(int argc, char** argv) {
#define CASE(name) \
  if (argc == 2 && strcmp(argv[1], #name) == 0) return name(), 0
  CASE(peaks);
  CASE(fields);
  CASE(large);
  CASE(growing);
  CASE(strings);
  CASE(comparison);
  CASE(vectors);
  CASE(threads);
  CASE(forks);
  CASE(faults);
  CASE(events);
  CASE(waste);
  return 2;
}
