// A trampoline in a heap block is called again after the block has been freed.
// VALGRIND-DIFFERS: it runs the code that it has translated before
#include <sys/mman.h>

#include "support.h"

int main(void) {
  char* code = aligned_alloc(4096, 4096);  // @alloc
  CHECK(mprotect(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  memcpy(code, "\xB8\x07\x00\x00\x00\xC3", 6);  // mov $7, %eax; ret
  int (*trampoline)(void) = OPAQUE((int (*)(void))code);
  CHECK(trampoline() == 7);
  free(code);  // @free
  CHECK(trampoline() == 7);  // EXPECT: InvalidJump freed=@free
  return 0;
}
