// Arguments keep their definedness through the dynamic linker's saving of vector registers.
// BUILD: {gcc,clang} {-O2,-O0} -fno-builtin -Wl,-z,lazy -lm
#include <math.h>

#include "support.h"

static uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

int main(void) {
  volatile double* value = OPAQUE(malloc(sizeof *value));
  const uint64_t bits = bits_of(copysign(*value, 1.0));
  DECIDE(bits >> 63);
  DECIDE(bits);  // EXPECT: UninitCondition
  free((void*)value);
  return 0;
}
