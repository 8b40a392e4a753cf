// A continuation, as Guile makes one: the stack is copied from a marker on, and later put back over its return
// addresses.
// BUILD: {gcc,clang} {-O0,-O2} {-g,-g0} -U_FORTIFY_SOURCE
#include "support.h"

static char saved[4096];

NOINLINE static void save_and_restore(const char* base) {
  long marker = 0;
  char* top = OPAQUE((char*)&marker);
  const size_t size = (size_t)(base - top);
  memcpy(saved, top, size);
  memcpy(top, saved, size);
}

NOINLINE static int nest(const char* base, int depth) {
  if (depth == 0) {
    save_and_restore(base);
    return 0;
  }
  return OPAQUE(nest(base, depth - 1)) + 1;
}

int main(void) { return nest(__builtin_frame_address(0), 3) != 3; }
