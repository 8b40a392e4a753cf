// Code is rewritten through one mapping and run through another.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it misses changes to code in a file mapping
#include <sys/mman.h>

#include "support.h"

int main(void) {
  const int file = memfd_create("code", 0);
  CHECK(ftruncate(file, 4096) == 0);
  volatile unsigned char* writable = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  int (*function)(void) = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
  if (function == MAP_FAILED) SKIP("no executable shared memory");
  memcpy((void*)writable, "\xb8\0\0\0\0\xc3", 6);  // mov $0, %eax; ret
  for (int value = 1; value < 200; value++) {
    writable[1] = value;
    for (int i = 0; i < 20; i++) CHECK(function() == value);
  }
  return 0;
}
