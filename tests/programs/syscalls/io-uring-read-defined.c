// Bytes that the kernel delivers through an io_uring read are defined.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it does not follow io_uring's entries
#include "ring.h"

int main(void) {
  int ends[2];
  if (pipe(ends) || write(ends[1], "banana", 6) != 6) return 2;
  char* buf = malloc(6);
  int got = ring_read(ends[0], buf, 6), vowels = 0;
  for (int i = 0; i < got; i++)
    if (buf[i] == 'a') printf("vowel %d at %d\n", ++vowels, i);
  free(buf);
  return 0;
}
