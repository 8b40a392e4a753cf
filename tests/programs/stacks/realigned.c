// A frame that is aligned by masking the stack pointer, and probed page by page.
// BUILD: {gcc,clang} {-O2,-O0} -fstack-clash-protection -fstack-protector-all
#include "support.h"

NOINLINE static void aligned(void) {
  _Alignas(256) volatile char area[20000];
  area[0] = area[19999] = 1;
  DECIDE(area[OPAQUE(0)] + area[OPAQUE(19999)]);
  DECIDE(area[OPAQUE(777)]);  // EXPECT: UninitCondition via=@call
}

int main(void) {
  aligned();  // @call
  return 0;
}
