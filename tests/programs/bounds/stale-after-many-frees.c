// A block is kept from reuse while far more than the quarantine is freed in blocks of other sizes or of other sites.
// BUILD: gcc -O1
// VALGRIND-DIFFERS: it has used the blocks again by then
#include "support.h"

int main(void) {
  char* early = OPAQUE(malloc(40));
  char* late = NULL;
  for (int i = 0; i < OPAQUE(30); i++) free(late = OPAQUE(malloc(72)));
  free(early);
  for (int i = 0; i < 600; i++) free(OPAQUE(malloc(100000)));
  char* fresh[400];
  for (int i = 0; i < 400; i++) fresh[i] = calloc(1, i % 2 ? 40 : 72);
  KEEP(*early);  // EXPECT: InvalidRead says="0 bytes inside a block of size 40 free'd"
  KEEP(*late);  // EXPECT: InvalidRead says="0 bytes inside a block of size 72 free'd"
  for (int i = 0; i < 400; i++) free(OPAQUE(fresh[i]));
  return 0;
}
