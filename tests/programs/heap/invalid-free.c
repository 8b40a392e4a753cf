// What is wrongly freed is described: a block's inside, the stack, a variable, nothing.
#include "support.h"

long table[8] = {1};

int main(void) {
  char local[16];
  char* p = OPAQUE(malloc(24));  // @alloc
  free(OPAQUE(p + 8));  // EXPECT: InvalidFree block=@alloc says="8 bytes inside a block of size 24 alloc'd"
  free(OPAQUE(&local[0]));  // EXPECT: InvalidFree says="is on thread 1's stack"
  free(OPAQUE(&table[2]));  // EXPECT: InvalidFree says='16 bytes inside data symbol "table"'
  free(OPAQUE((void*)0x1230));  // EXPECT: InvalidFree says="0x1230 is not stack'd, malloc'd or (recently) free'd"
  free(OPAQUE((void*)NULL));
  free(p);
  return 0;
}
