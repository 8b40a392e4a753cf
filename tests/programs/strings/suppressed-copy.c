// An entry that Valgrind wrote for a copy has the width of Valgrind's own loop. Elsewhere the size must match.
// BUILD: gcc -O0 -fno-builtin
// ARGS: --suppressions=$FOLDER/suppressed-copy.supp
#include "support.h"

static void vendor_copy(char* to, const char* from) { memcpy(to, from, 12); }

static void vendor_peek(const char* from) {
  KEEP(*(volatile short*)(from + 10));
  KEEP(*(volatile char*)(from + 10));  // EXPECT: InvalidRead size=1
}

int main(void) {
  char *from = calloc(10, 1), *to = malloc(64);
  vendor_copy(to, from);
  vendor_peek(from);
  memcpy(to, from + 1, 12);  // EXPECT: InvalidRead
  free(from);
  free(to);
  return 0;
}
