// One bit field can be defined while its neighbours in the byte are not.
#include "support.h"

struct Flags {
  unsigned ready : 1;
  unsigned mode : 3;
  unsigned count : 9;
};

int main(void) {
  struct Flags* flags = OPAQUE(malloc(sizeof *flags));
  flags->ready = 1;
  flags->count = 300;
  DECIDE(OPAQUE(flags)->ready);
  DECIDE(OPAQUE(flags)->count);
  DECIDE(OPAQUE(flags)->mode);  // EXPECT: UninitCondition
  free(flags);
  return 0;
}
