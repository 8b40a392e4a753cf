// The heap summary counts every block, and repeated errors make one context.
// LOG: in use at exit: 0 bytes in 0 blocks
// LOG: total heap usage: 50 allocs, 50 frees, 1,500 bytes allocated
// LOG: All heap blocks were freed -- no leaks are possible
// LOG: ERROR SUMMARY: 50 errors from 1 contexts
#include "support.h"

int main(void) {
  for (int i = 0; i < OPAQUE(50); i++) {
    volatile char* p = OPAQUE(malloc(30));
    p[30] = 1;  // EXPECT: InvalidWrite
    free((void*)p);
  }
  return 0;
}
