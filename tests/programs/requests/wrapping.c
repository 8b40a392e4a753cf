// A wrapper runs in place of a function, and calls the original.
// MEMCHECK-ONLY: natively nothing is wrapped
#include <valgrind/valgrind.h>

#include "support.h"

NOINLINE int triple(int value) { return OPAQUE(value) * 3; }

int I_WRAP_SONAME_FNNAME_ZU(NONE, triple)(int value) {
  OrigFn original;
  int result;
  VALGRIND_GET_ORIG_FN(original);
  CALL_FN_W_W(result, original, value + 1);
  return result + 100;
}

int main(void) {
  CHECK(triple(OPAQUE(4)) == 115);
  return 0;
}
