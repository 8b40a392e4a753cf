// Both an error's and an allocation's callers are right without frame pointers.
// BUILD: {gcc,clang} {-O2,-O0} -fomit-frame-pointer
#include "support.h"

NOINLINE static char* make(void) {
  return OPAQUE(malloc(8));  // @malloc
}

NOINLINE static char* prepare(void) {
  return OPAQUE(make());  // @make
}

NOINLINE static void poke(volatile char* p) {
  p[8] = 1;  // EXPECT: InvalidWrite via=@poke,@work block=@malloc,@make,@prepare
}

NOINLINE static void work(char* p) {
  poke(p);  // @poke
  KEEP(0);
}

int main(void) {
  char* p = prepare();  // @prepare
  work(p);  // @work
  free(p);
  return 0;
}
