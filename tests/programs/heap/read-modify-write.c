// Instructions that read and write one operand, atomic or not, and string instructions.
#include "support.h"

int main(void) {
  char* p = OPAQUE(calloc(1, 16));
  __asm__ volatile("addl $1, 16(%0)" : : "r"(p) : "memory", "cc");  // EXPECT: InvalidRead|InvalidWrite size=4
  __atomic_fetch_add((long*)(p + 16), 1, __ATOMIC_SEQ_CST);  // EXPECT: InvalidRead|InvalidWrite size=8
  char* to = p;
  size_t count = 17;
  __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory");  // EXPECT: InvalidWrite says="0 bytes after"
  free(p);
  return 0;
}
