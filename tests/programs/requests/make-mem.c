// The program marks memory as unaddressable, undefined and defined.
#include <valgrind/memcheck.h>

#include "support.h"

int main(void) {
  CHECK(RUNNING_ON_VALGRIND);
  volatile char* p = OPAQUE(calloc(1, 32));  // @alloc
  VALGRIND_MAKE_MEM_NOACCESS(p + 8, 8);
  KEEP(p[7]);
  KEEP(p[8]);  // EXPECT: InvalidRead block=@alloc says="8 bytes inside a block of size 32"
  VALGRIND_MAKE_MEM_UNDEFINED(p, 4);
  DECIDE(p[3]);  // EXPECT: UninitCondition
  VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(p, 32);
  DECIDE(p[3]);
  p[15] = 1;  // EXPECT: InvalidWrite
  VALGRIND_MAKE_MEM_DEFINED(p, 32);
  DECIDE(p[15]);
  free((void*)p);
  return 0;
}
