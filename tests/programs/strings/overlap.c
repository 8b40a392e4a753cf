// The string copies must not overlap.
// BUILD: {gcc,clang} {-O2,-O0} -fno-builtin
#include "support.h"

int main(void) {
  char text[64] = "abcdefghij";
  strcpy(text, text + 2);  // EXPECT: Overlap function=strcpy
  strncpy(text, text + 2, 6);  // EXPECT: Overlap function=strncpy
  strcpy(text + 32, "abc");
  strncat(text + 32, text + 33, 2);  // EXPECT: Overlap function=strncat
  memmove(text, text + 1, 20);
  memcpy(text, text + 20, 20);
  return 0;
}
