// An error replaces the program's exit status.
// ARGS: --error-exitcode=42
// EXIT: 42
#include "support.h"

int main(void) {
  DECIDE(undefined());  // EXPECT: UninitCondition
  return 3;
}
