// A 64-bit unsigned compare whose result is fixed by the defined high byte whatever the unset low byte
// holds (assembly, so every compiler gives this shape).
// BUILD: gcc -O1
// VALGRIND-DIFFERS: it is not exact for this comparison
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  volatile unsigned char* pair = malloc(2);
  pair[1] = 0;
  __asm__ goto("movzwl (%0), %%eax; cmp $0x100, %%rax; jb %l[empty]" : : "r"(pair) : "rax", "cc", "memory" : empty);
  puts("holds a value");
  free((void*)pair);
  return 1;
empty:
  puts("empty");
  free((void*)pair);
  return 0;
}
