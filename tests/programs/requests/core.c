// Printing, counting errors, switching reports off, and an unknown request's default.
// LOG: \*\*\d+\*\* the answer is 42
#include <valgrind/memcheck.h>

#include "support.h"

int main(void) {
  VALGRIND_PRINTF("the %s is %d\n", "answer", 42);
  CHECK(VALGRIND_DO_CLIENT_REQUEST_EXPR(77, VG_USERREQ_TOOL_BASE('Z', 'Z'), 0, 0, 0, 0, 0) == 77);
  VALGRIND_DISABLE_ERROR_REPORTING;
  DECIDE(undefined());
  VALGRIND_ENABLE_ERROR_REPORTING;
  CHECK(VALGRIND_COUNT_ERRORS == 0);
  DECIDE(undefined());  // EXPECT: UninitCondition
  CHECK(VALGRIND_COUNT_ERRORS == 1);
  return 0;
}
