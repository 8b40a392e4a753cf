// memcpy with overlapping ranges, where the C library resolves memcpy and memmove to the same code.
// BUILD: gcc -O0 -fno-builtin
// VALGRIND-DIFFERS: it takes this memcpy for memmove
#include <stdlib.h>
#include <string.h>

int main(void) {
  char* queue = calloc(1, 100);
  volatile int consumed = 10;
  memmove(queue, queue + consumed, 100 - consumed);
  memcpy(queue, queue + consumed, 100 - consumed);  // EXPECT: Overlap function=memcpy
  free(queue);
  return 0;
}
