// A single 3 MB stack frame is not a stack switch.
// BUILD: gcc -O1
// VALGRIND-DIFFERS: it takes the frame for a switch of stacks
#include <stdio.h>

__attribute__((noinline)) static long fill(volatile int* v, int n) {
  long sum = 0;
  for (int i = 0; i < n; i += 1024) v[i] = i;
  for (int i = 0; i < n; i += 1024) sum += v[i];
  return sum;
}

int main(void) {
  volatile int grid[768 * 1024];
  printf("%ld\n", fill(grid, 768 * 1024));
  return 0;
}
