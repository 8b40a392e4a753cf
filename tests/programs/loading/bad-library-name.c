// The dynamic linker reads a name with vector loads, which go unchecked there.
// BUILD: gcc -O0
// VALGRIND-DIFFERS: it reports these inside the linker, several times each
#include <dlfcn.h>

#include "support.h"

int main(void) {
  char* name = strdup("libc.so.6");  // @alloc
  CHECK(dlopen(name, RTLD_NOW) && dlopen(NULL, RTLD_NOW));
  name[9] = blur(0, 0xFF);
  CHECK(dlmopen(LM_ID_BASE, name, RTLD_NOW));  // EXPECT: UninitCondition in=dlmopen
  name[9] = 0;
  free(name);  // @free
  CHECK(dlopen(name, RTLD_NOW));  // EXPECT: InvalidRead size=1 in=dlopen block=@alloc freed=@free
  return 0;
}
