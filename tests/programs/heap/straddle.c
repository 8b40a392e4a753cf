// An access that begins inside a block and ends outside it.
#include "support.h"

int main(void) {
  char* p = OPAQUE(calloc(1, 10));  // @alloc
  *(volatile uint32_t*)(p + 6) = 1;
  *(volatile uint32_t*)(p + 7) = 1;  // EXPECT: InvalidWrite size=4 block=@alloc says="7 bytes inside a block of size 10"
  KEEP(*(volatile uint64_t*)(p + 3));  // EXPECT: InvalidRead size=8 says="3 bytes inside a block of size 10"
  free(p);
  return 0;
}
