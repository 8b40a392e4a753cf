// Copies and fills that are too long for their block.
// BUILD: {gcc,clang} {-O2,-O0} -fno-builtin
#include "support.h"

int main(void) {
  static char source[100];
  char* p = malloc(8);  // @alloc
  strcpy(p, "12345678");  // EXPECT: InvalidWrite in=strcpy block=@alloc says="0 bytes after"
  memset(p, 0, 9);  // EXPECT: InvalidWrite in=memset block=@alloc
  memcpy(p, source, 12);  // EXPECT: InvalidWrite block=@alloc
  memmove(source, p, 12);  // EXPECT: InvalidRead block=@alloc
  strncpy(p, "a", 9);  // EXPECT: InvalidWrite in=strncpy
  strcat(p, "2345678");  // EXPECT: InvalidWrite in=strcat
  free(p);
  return 0;
}
