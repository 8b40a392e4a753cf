#include <stdlib.h>

int main(void) {
  long* half = malloc(16);
  *(int*)half = 1;
  __asm__ volatile("mov (%0), %%rbx; movups (%0), %%xmm3; .globl loaded; loaded: nop"
                   :
                   : "r"(half)
                   : "rbx", "xmm3", "memory");
  free(half);
}
