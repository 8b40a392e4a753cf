// String functions that run off a block's end are reported under their own names.
// BUILD: {gcc,clang} {-O2,-O0} -fno-builtin
#include "support.h"

int main(void) {
  char copy[64];
  char* text = malloc(5);  // @alloc
  memcpy(text, "hello", 5);
  ((volatile char*)text)[5] = 0;  // EXPECT: InvalidWrite
  KEEP(strlen(text));  // EXPECT: InvalidRead size=1 in=strlen block=@alloc says="0 bytes after"
  KEEP(strchr(text, 'z'));  // EXPECT: InvalidRead size=1 block=@alloc
  KEEP(strcmp(text, "hello"));  // EXPECT: InvalidRead size=1 in=strcmp
  KEEP(strcpy(copy, text));  // EXPECT: InvalidRead size=1 in=strcpy
  KEEP(strnlen(text, 5));
  KEEP(strncmp(text, "hello", 5));
  KEEP(memchr(text, 'z', 5));
  free(text);
  return 0;
}
