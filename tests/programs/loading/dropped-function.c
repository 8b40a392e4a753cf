// The lines of a long function that the linker dropped stay at address 0, and reach over the code that it kept.
// BUILD: gcc -O0 {-gdwarf-4,-gdwarf-5} -gno-column-info -ffunction-sections -Wl,--gc-sections
// VALGRIND-DIFFERS: it may give the dropped function's lines
#include "support.h"

void never_called(void) { __asm__(".rept 4000\n.loc 1 1\nnop\n.loc 1 2\nnop\n.endr"); }

int main(void) {
  volatile char* block = OPAQUE(malloc(4));  // @alloc
  block[4] = 1;                              // EXPECT: InvalidWrite size=1 block=@alloc
  free((void*)block);
  return 0;
}
