// A store to a constant is addressable, and faults.
// EXIT: SIGSEGV
#include "support.h"

int main(void) {
  *OPAQUE((volatile char*)"constant") = 'C';  // EXPECT: FatalSignal signal=SIGSEGV says="Bad permissions for mapped region"
  return 0;
}
