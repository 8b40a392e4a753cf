// The break's last page is the program's only up to the break, and what it takes back is undefined again.
#include "support.h"

int main(void) {
  sbrk(4096 - (uintptr_t)sbrk(0) % 4096);
  volatile char* arena = sbrk(2000);
  memset((char*)arena, 7, 2000);
  KEEP(arena[2000]);  // EXPECT: InvalidRead size=1
  sbrk(-1500);
  CHECK(arena[499] == 7);
  KEEP(arena[1000]);  // EXPECT: InvalidRead size=1
  sbrk(5000);
  arena[5499] = 1;
  DECIDE(arena[1000]);  // EXPECT: UninitCondition
  return 0;
}
