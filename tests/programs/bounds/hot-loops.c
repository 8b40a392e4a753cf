// A loop that has run often, on the heap and on arrays of other sizes, is still checked.
// BUILD: {gcc,clang} {-O0,-O1}
// VALGRIND-DIFFERS: it misses these
#include "support.h"

int table[8], behind[8];

NOINLINE static int sum(const int* values, int count) {
  int total = 0;
  for (int i = 0; i < count; i++) total += values[i];  // EXPECT: InvalidRead size=4 says="0 bytes after `int table[8]`"
  return total;
}

// The inner calls go through the same loop with other arrays.
NOINLINE static int descend(int depth) {
  int own[6] = {0};
  int total = 0;
  for (int i = 0; i < OPAQUE(6); i++) total += OPAQUE(depth > 0 ? descend(depth - 1) : 0) + own[i];
  return total;
}

int main(void) {
  int* block = calloc(100, sizeof *block);
  int local[20] = {0};
  for (int round = 0; round < 100; round++) KEEP(sum(block, 100));
  for (int round = 0; round < 2000; round++) KEEP(sum(local, 20) + sum(block, 3) + sum(table, 8) + sum(behind, 8));
  KEEP(descend(4));
  KEEP(sum(table, 9));
  free(block);
  return 0;
}
