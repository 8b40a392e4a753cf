// An undefined value used as an address, or as the target of a call.
#include "support.h"

static volatile char table[16];

NOINLINE static void target(void) { KEEP(1); }

int main(void) {
  KEEP(table[blur(0, 3)]);  // EXPECT: UninitValue size=8
  table[blur(4, 1)] = 1;  // EXPECT: UninitValue size=8
  const uint64_t noise = undefined();
  void (*function)(void) = (void (*)(void))((uint64_t)target + (OPAQUE(noise & 1) >> 1));
  function();
  volatile uint64_t copy = noise;
  function = (void (*)(void))((uint64_t)target ^ OPAQUE(noise ^ copy));
  function();  // EXPECT: UninitValue size=8
  return 0;
}
