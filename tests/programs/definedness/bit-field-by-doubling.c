// A signed bit-field is read by doubling its word, while its neighbours are undefined.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  volatile unsigned* word = malloc(sizeof *word);
  *word = (*word & 0x80007FFFU) | 5U << 15;
  int by_lea = 0;
  int by_add = (int)*word;
  __asm__("lea (%q1, %q1), %0; sar $16, %0" : "=r"(by_lea) : "r"(*word) : "cc");
  __asm__("add %0, %0; js 1f; sar $16, %0; 1:" : "+r"(by_add) : : "cc");
  if (by_lea == 5 && by_add == 5) puts("five");
  free((void*)word);
  return 0;
}
