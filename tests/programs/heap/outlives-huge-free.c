// Freeing more than the quarantine holds does not make the checker forget the blocks that were freed just before.
// BUILD: gcc -O1
#include "support.h"

int main(void) {
  char* index = OPAQUE(calloc(2000000, 1));
  char* table = OPAQUE(malloc(19000000));
  char* image = OPAQUE(malloc(25000000));
  free(index);  // @index
  free(image);  // @image
  KEEP(OPAQUE(index)[5000]);  // EXPECT: InvalidRead freed=@index
  free(table);
  KEEP(OPAQUE(index)[6000]);  // EXPECT: InvalidRead freed=@index
  KEEP(OPAQUE(image)[7000]);  // EXPECT: InvalidRead freed=@image
  return 0;
}
