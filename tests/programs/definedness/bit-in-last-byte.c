// bt and its kin concern one byte of memory, whatever the operand's size.
// BUILD: gcc -O0
// VALGRIND-DIFFERS: with an immediate it accesses the whole operand
#include "support.h"

int main(void) {
  unsigned char* bitmap = calloc(13, 1);  // @alloc
  __asm__ volatile("btsq %1, (%0)" : : "r"(bitmap), "r"(12L * 8 + 3) : "cc", "memory");
  __asm__ volatile("lock btcq $33, 8(%0)" : : "r"(bitmap) : "cc", "memory");
  __asm__ volatile("btrl %1, (%0)" : : "r"(bitmap + 14), "r"(-16 + 3) : "cc", "memory");
  CHECK(bitmap[12] == 2);
  __asm__ volatile("btq %1, (%0)" : : "r"(bitmap), "r"(13L * 8) : "cc");  // EXPECT: InvalidRead size=1 block=@alloc says="0 bytes after"
  free(bitmap);
  return 0;
}
