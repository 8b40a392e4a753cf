// Memory that the program marked undefined.
// ARGS: --track-origins=yes
#include <valgrind/memcheck.h>

#include "support.h"

int main(void) {
  static int value;
  VALGRIND_MAKE_MEM_UNDEFINED(&value, sizeof value);  // @mark
  DECIDE(value);  // EXPECT: UninitCondition origin=@mark says="created by a client request"
  return 0;
}
