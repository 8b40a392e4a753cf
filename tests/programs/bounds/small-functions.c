// Overruns in functions with one variable: by an index, and by the kernel into the canary.
// BUILD: {gcc,clang} -O0 -fstack-protector-strong
// VALGRIND-DIFFERS: it misses these
#include <fcntl.h>

#include "support.h"

static volatile int count = 10;

static void by_index(void) {
  int numbers[10] = {0};
  count = numbers[count - 11];  // EXPECT: InvalidRead says="before `int numbers[10]`"
}

static void by_the_kernel(void) {
  char text[10];
  read(open("/dev/zero", O_RDONLY), text, OPAQUE(12));  // EXPECT: InvalidBuffer says="after `char text[10]`"
  _exit(0);
}

int main(void) {
  by_index();
  by_the_kernel();
}
