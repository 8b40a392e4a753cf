// Generated code may search whole vectors of which a part is text. One that has none is an error, and so is a copy.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it reports the searches
#include "generated.h"

#define SEARCH "pxor %xmm1, %xmm1; movdqu (%rdi), %xmm0; jmp 1f; 1: pcmpeqb %xmm1, %xmm0; pmovmskb %xmm0, %eax;"
// EXPECT: UninitCondition via=@unset
// EXPECT: InvalidRead size=16 says="free'd" via=@freed
GENERATED(search, SEARCH "and $0xFF00, %eax; jz 2f; nop; 2: ret")
// EXPECT: InvalidRead size=16 says="3 bytes inside a block of size 5 alloc'd"
GENERATED(copy, "movdqu (%rdi), %xmm0; movdqu %xmm0, -16(%rsp); ret")

int main(void) {
  char* exact = memcpy(OPAQUE(malloc(5)), "hello", 5);
  char* roomy = memcpy(OPAQUE(malloc(64)), "hello", 5);
  search(exact);
  search(exact + 3);
  search(exact - 3);
  search(roomy);
  search(roomy + 16);  // @unset
  copy(exact + 3);
  free(exact);
  search(exact);  // @freed
  free(roomy);
  return 0;
}
