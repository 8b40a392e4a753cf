// String functions decide on the bytes up to their answer, and on no others.
// BUILD: {gcc,clang} {-O2,-O0} -fno-builtin
#include "support.h"

int main(void) {
  char* text = malloc(64);
  memcpy(text, "abcdef", 7);
  text[3] = blur('d', 1);
  KEEP(memchr(text, 'c', 64));
  DECIDE(memcmp(text, "abX", 3));
  DECIDE(memcmp(text, "abcd", 4));  // EXPECT: UninitCondition
  text[3] = blur(0, 1);
  KEEP(strlen(text));  // EXPECT: UninitCondition in=strlen
  free(text);
  return 0;
}
