// Origins move with their bytes when memmove shifts them upwards.
// ARGS: --track-origins=yes
#include "support.h"

int main(void) {
  char* first = OPAQUE(malloc(8));  // @first
  char* second = OPAQUE(malloc(8));  // @second
  char* row = OPAQUE(malloc(24));
  memcpy(row, first, OPAQUE(8));
  memcpy(row + 8, second, OPAQUE(8));
  memmove(row + 8, row, OPAQUE(16));
  DECIDE(OPAQUE(row)[9]);  // EXPECT: UninitCondition origin=@first
  DECIDE(OPAQUE(row)[17]);  // EXPECT: UninitCondition origin=@second
  free(first);
  free(second);
  free(row);
  return 0;
}
