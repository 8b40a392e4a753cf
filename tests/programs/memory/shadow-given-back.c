// A large block costs little shadow at any time while it is initialised, whatever kind of loop does that.
// BUILD: gcc -O2
#include <sys/resource.h>

#include "support.h"

enum { kMebibytes = 384 };
static const size_t kBytes = (size_t)kMebibytes << 20;

static long peak_mebibytes(void) {
  struct rusage usage;
  CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_maxrss >> 10;
}

NOINLINE static void by_words(char* block) {
  for (size_t i = 0; i < kBytes / 8; i++) ((volatile uint64_t*)block)[i] = i;
}

NOINLINE static void by_memset(char* block) { memset(block, 1, kBytes); }

NOINLINE static void by_string_instruction(char* block) {
  size_t count = kBytes;
  __asm__ volatile("rep stosb" : "+D"(block), "+c"(count) : "a"(1) : "memory");
}

int main(void) {
  void (*const ways[])(char*) = {by_words, by_memset, by_string_instruction};
  const long before = peak_mebibytes();
  for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
    char* block = malloc(kBytes);
    CHECK(block != NULL);
    ways[way](block);
    free(block);
    if (peak_mebibytes() - before < kMebibytes * 3 / 2) continue;
    printf("way %zu: %ld MiB\n", way, peak_mebibytes() - before);
    return 1;
  }
  return 0;
}
