// A long copy keeps each word's origin, beside defined words and words of the source block itself.
// ARGS: --track-origins=yes
#include "support.h"

int main(void) {
  int* other = OPAQUE(malloc(sizeof *other));  // @other
  int* table = OPAQUE(malloc(3000 * sizeof *table));  // @table
  table[1500] = *other;
  table[1501] = 1;
  int* copy = OPAQUE(calloc(3001, sizeof *copy));
  memcpy(copy + 1, table, OPAQUE(3000 * sizeof *table));
  DECIDE(copy[1500]);  // EXPECT: UninitCondition origin=@table
  DECIDE(copy[1501]);  // EXPECT: UninitCondition origin=@other
  DECIDE(copy[1502]);
  DECIDE(copy[3000]);  // EXPECT: UninitCondition origin=@table
  free(other);
  free(table);
  free(copy);
  return 0;
}
