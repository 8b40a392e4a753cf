// An executable with a 2 GiB zero-filled array, of which two bytes are touched.
// BUILD: gcc -O1 -mcmodel=medium
// VALGRIND-DIFFERS: it cannot load the program
#include <stdio.h>

static volatile char table[2ul << 30];

int main(void) {
  table[0] = 1;
  table[sizeof table - 1] = 2;
  printf("%d\n", table[0] + table[sizeof table - 1]);
  return 0;
}
