// Without heuristics, the pointer that new[] returns is an interior one.
// ARGS: --leak-check-heuristics=none
#include "support.h"

struct Counted {
  ~Counted() { KEEP(value); }
  int value = 0;
};

Counted* volatile held;

NOINLINE static void allocate() {
  held = new Counted[3];  // EXPECT: PossiblyLost bytes=20 in="operator new[]"
}

int main() {
  allocate();
  forget_pointers();
  return 0;
}
