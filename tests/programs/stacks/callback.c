// A stack passes through libc, and back into the program.
#include "support.h"

static int compare(const void* a, const void* b) {
  DECIDE(*(const int*)a & *(const int*)b);  // EXPECT: UninitCondition via=@sort
  return 0;
}

int main(void) {
  int* values = OPAQUE(malloc(2 * sizeof *values));
  qsort(values, 2, sizeof *values, compare);  // @sort
  free(values);
  return 0;
}
