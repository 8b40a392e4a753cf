// Neither the length of a dead range, nor an offset from its end, nor an earlier call's moved pointer hides a use.
// BUILD: {gcc,clang} {-O0,-O2} -w
// VALGRIND-DIFFERS: it misses these
#include "support.h"

struct span {
  char *begin, *end;
};
static struct span text;

NOINLINE static void fill(char* bytes) { memset(OPAQUE(bytes), 'a', 64); }

NOINLINE static void make(struct span* span) {
  char buffer[64];
  fill(buffer);
  span->begin = buffer;
  span->end = buffer + sizeof buffer;
}

NOINLINE static long length(const struct span* span) { return span->end - span->begin; }

#define OVER_THE_DEAD_FRAME \
  volatile char frame[512]; \
  for (int i = 0; i < 512; i++) frame[i] = 1

NOINLINE static int after_length(const char* bytes) {
  OVER_THE_DEAD_FRAME;
  return *bytes + frame[3];  // EXPECT: InvalidRead size=1 says="which has returned"
}

NOINLINE static int from_the_end(const char* end, long back) {
  OVER_THE_DEAD_FRAME;
  return *(end - back) + frame[4];  // EXPECT: InvalidRead size=1 says="which has returned"
}

NOINLINE static int after_second_call(const char* bytes) {
  OVER_THE_DEAD_FRAME;
  return *bytes + frame[5];  // EXPECT: InvalidRead size=1 says="which has returned"
}

int main(void) {
  make(OPAQUE(&text));
  CHECK(length(OPAQUE(&text)) == 64);
  KEEP(after_length(text.begin));
  make(OPAQUE(&text));
  KEEP(from_the_end(text.end, OPAQUE(8L)));
  KEEP((uintptr_t)OPAQUE(&text) - (uintptr_t)text.begin);
  make(OPAQUE(&text));
  KEEP(after_second_call(text.begin));
  return 0;
}
