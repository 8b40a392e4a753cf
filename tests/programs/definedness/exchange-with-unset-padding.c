// Unset padding in the expected value of a compare-and-swap does not define the new value's unset member.
#include <valgrind/memcheck.h>

#include "support.h"

struct tagged {
  char tag;
  int value;
} __attribute__((aligned(8)));

static struct tagged shared;

int main(void) {
  struct tagged* expected = OPAQUE(calloc(1, sizeof *expected));
  struct tagged* wanted = OPAQUE(malloc(sizeof *wanted));
  VALGRIND_MAKE_MEM_UNDEFINED(&expected->tag + 1, 3);
  wanted->tag = 1;
  CHECK(__atomic_compare_exchange(&shared, expected, wanted, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  DECIDE(OPAQUE(&shared)->value);  // EXPECT: UninitCondition
  free(expected);
  free(wanted);
  return 0;
}
