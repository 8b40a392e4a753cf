// Most of the stack that the limit allows can be used.
// BUILD: gcc -O2
#include <sys/resource.h>

#include "support.h"

NOINLINE static long descend(long frames) {
  volatile char frame[4000];
  frame[0] = 1;
  return frames == 0 ? 0 : OPAQUE(descend(frames - 1)) + frame[0];
}

int main(void) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  const long frames = (limit.rlim_cur < 64 << 20 ? limit.rlim_cur : 64 << 20) / 4500;
  printf("%ld\n", descend(frames));
  return 0;
}
