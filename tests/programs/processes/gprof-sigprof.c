// A -pg build takes SIGPROF ticks and must still exit normally.
// BUILD: gcc -O1 -pg
#include <stdio.h>

__attribute__((noinline)) static unsigned step(unsigned x) { return x * 2654435761u + 1; }

int main(void) {
  unsigned x = 1;
  for (int i = 0; i < 2000000; i++) x = step(x);
  printf("%u\n", x);
  return 0;
}
