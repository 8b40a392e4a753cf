// A one-byte heap overflow in a statically linked program that still has its symbols.
// BUILD: gcc -O0 -static
// VALGRIND-DIFFERS: it does not replace a static malloc
#include <stdlib.h>

int main(void) {
  volatile int size = 10;
  char* name = malloc(size);
  name[size] = 0;  // EXPECT: InvalidWrite size=1 says="0 bytes after a block of size 10 alloc'd"
  free(name);
  return 0;
}
