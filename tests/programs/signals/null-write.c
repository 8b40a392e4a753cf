// A wild store is reported, and the process dies of its fault after the summaries.
// EXIT: SIGSEGV
// LOG: HEAP SUMMARY
#include "support.h"

int main(void) {
  // EXPECT: InvalidWrite size=4 says="Address 0x8 is not stack'd, malloc'd or (recently) free'd"
  // EXPECT: FatalSignal signal=SIGSEGV says="Access not within mapped region at address 0x8"
  *OPAQUE((volatile int*)8) = 1;
  return 0;
}
