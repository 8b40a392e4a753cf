// A leak check in mid-run, and its counts.
#include <valgrind/memcheck.h>

#include "support.h"

static volatile uintptr_t hidden;

NOINLINE static void hide(void) {
  hidden = ~(uintptr_t)malloc(42);  // EXPECT: DefinitelyLost bytes=42
}

int main(void) {
  unsigned long lost, dubious, reachable, suppressed;
  hide();
  forget_pointers();
  VALGRIND_DO_LEAK_CHECK;
  VALGRIND_COUNT_LEAKS(lost, dubious, reachable, suppressed);
  CHECK(lost == 42 && dubious == 0);
  VALGRIND_COUNT_LEAK_BLOCKS(lost, dubious, reachable, suppressed);
  CHECK(lost == 1);
  free((void*)~hidden);
  return 0;
}
