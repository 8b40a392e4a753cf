// The program break grows by 64 MB, as sbrk-based allocators do.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: its break stops at 8 MB
#include <stdio.h>
#include <unistd.h>

int main(void) {
  int steps = 0;
  while (steps < 64) {
    volatile char* chunk = sbrk(1 << 20);
    if (chunk == (void*)-1) break;
    chunk[(1 << 20) - 1] = 1;
    steps++;
  }
  printf("grew by %d MB\n", steps);
  return 0;
}
