// Memory from sbrk is undefined in a static program too.
// BUILD: gcc -O1 -static
#include "support.h"

int main(void) {
  volatile char* memory = sbrk(1 << 16);
  DECIDE(memory[1 << 15]);  // EXPECT: UninitCondition
  return 0;
}
