// A request can open memory below the stack pointer, and close it again.
// BUILD: gcc -O0
#include <valgrind/memcheck.h>

#include "support.h"

int main(void) {
  volatile char* spare = (char*)__builtin_frame_address(0) - 8192;
  VALGRIND_MAKE_MEM_UNDEFINED(spare, 64);
  spare[0] = 1;
  DECIDE(spare[0]);
  DECIDE(spare[1]);  // EXPECT: UninitCondition
  spare[64] = 1;  // EXPECT: InvalidWrite
  VALGRIND_MAKE_MEM_NOACCESS(spare, 64);
  spare[2] = 1;  // EXPECT: InvalidWrite
  return 0;
}
