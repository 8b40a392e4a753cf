// Every width of access is checked, and reported with its size.
#include "support.h"

int main(void) {
  char* p = OPAQUE(calloc(1, 32));
  KEEP(*(volatile uint8_t*)(p + 32));  // EXPECT: InvalidRead size=1
  KEEP(*(volatile uint16_t*)(p + 32));  // EXPECT: InvalidRead size=2
  KEEP(*(volatile uint32_t*)(p + 32));  // EXPECT: InvalidRead size=4
  KEEP(*(volatile uint64_t*)(p + 32));  // EXPECT: InvalidRead size=8
  *(volatile uint8_t*)(p + 32) = 1;  // EXPECT: InvalidWrite size=1
  *(volatile uint16_t*)(p + 32) = 1;  // EXPECT: InvalidWrite size=2
  *(volatile uint64_t*)(p + 32) = 1;  // EXPECT: InvalidWrite size=8
  uint64_t low;
  __asm__ volatile("movups 32(%1), %%xmm0; movq %%xmm0, %0" : "=r"(low) : "r"(p) : "xmm0");  // EXPECT: InvalidRead size=16
  KEEP(low);
  free(p);
  return 0;
}
