// A pointer in a freed block, in an unmapped page or at an odd address holds nothing.
#include <sys/mman.h>

#include "support.h"

_Alignas(8) char bytes[16];

NOINLINE static void allocate(void) {
  void* volatile* holder = OPAQUE(malloc(64));
  holder[4] = malloc(11);  // EXPECT: DefinitelyLost bytes=11
  free((void*)holder);
  holder = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  holder[0] = malloc(22);  // EXPECT: DefinitelyLost bytes=22
  munmap((void*)holder, 4096);
  *(void* volatile*)OPAQUE(bytes + 3) = malloc(33);  // EXPECT: DefinitelyLost bytes=33
}

int main(void) {
  allocate();
  forget_pointers();
  return 0;
}
