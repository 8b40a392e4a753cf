// The allocator decides on its arguments.
#include "support.h"

int main(void) {
  char* p = OPAQUE(malloc(blur(0, 15)));  // EXPECT: UninitCondition|UninitValue in=malloc
  free(p);
  return 0;
}
