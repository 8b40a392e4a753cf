// With a 16-bit destination movsxd uses two bytes of its source, whatever the decoder's tables say.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it does not know this form
// ARGS: --partial-loads-ok=no
#include "support.h"

int main(void) {
  uint16_t* source = OPAQUE(malloc(sizeof *source));
  uint64_t result = 0;
  __asm__ volatile(".byte 0x66, 0x63, 0x01" : "+a"(result) : "c"(source) : "memory");  // movsxd (%rcx), %ax
  DECIDE(result >> 16);
  DECIDE(result);  // EXPECT: UninitCondition
  free(source);
  return 0;
}
