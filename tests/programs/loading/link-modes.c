// Fixed addresses, eager binding and calls that bypass the PLT.
// BUILD: {gcc,clang} -O2 -fno-pie -no-pie
// BUILD: gcc -O2 -fno-plt -Wl,-z,now
#include "support.h"

int main(void) {
  void* (*allocate)(size_t) = OPAQUE(&malloc);
  volatile char* p = allocate(3);  // @alloc
  p[3] = 1;  // EXPECT: InvalidWrite block=@alloc
  free((void*)p);
  return 0;
}
