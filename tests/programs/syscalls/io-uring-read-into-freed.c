// An io_uring read is aimed at a block that was already freed.
// BUILD: gcc -O0
// VALGRIND-DIFFERS: it does not follow io_uring's entries
#include "ring.h"

int main(void) {
  int ends[2];
  if (pipe(ends) || write(ends[1], "late", 4) != 4) return 2;
  char* buf = malloc(64);
  free(buf);
  // EXPECT: InvalidBuffer param=io_uring_enter.read(buf) in=ring_read says="free'd"
  printf("read %d\n", ring_read(ends[0], buf + 32, 4));
  return 0;
}
