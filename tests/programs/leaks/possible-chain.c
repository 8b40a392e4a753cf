// What hangs from a possibly lost block is possibly lost, unless a start pointer is found later.
#include "support.h"

char* volatile interior[2];
void* volatile start;

NOINLINE static void allocate(void) {
  void* volatile* parent = OPAQUE(calloc(1, 48));  // EXPECT: PossiblyLost bytes=48
  parent[4] = malloc(7);  // EXPECT: PossiblyLost bytes=7
  interior[0] = (char*)parent + 20;
  char* both = OPAQUE(calloc(1, 64));
  interior[1] = both + 20;
  start = both;
}

int main(void) {
  allocate();
  forget_pointers();
  return 0;
}
