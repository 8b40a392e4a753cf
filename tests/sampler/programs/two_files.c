// A function whose lines come from two source files, as one that includes its body in parts does.
#include <time.h>

static volatile long count;

// clang-format off
static void mixed(void) {
#line 101 "first.c"
  for (count = 0; count < 1000000; ++count) {}
#line 201 "second.c"
  for (count = 0; count < 1000000; ++count) {}
}
// clang-format on

int main(void) {
  while (clock() < CLOCKS_PER_SEC / 5) mixed();
}
