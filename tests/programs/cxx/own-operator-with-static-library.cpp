// One operator of the program's own among those of a static C++ library keeps running.
// BUILD: gcc -O2 -static-libstdc++
// VALGRIND-DIFFERS: it replaces the program's operator new
#include <new>

#include "support.h"

static int arrays;

NOINLINE void* operator new[](std::size_t size) { return arrays++, ::operator new(size); }

int main() {
  delete[] OPAQUE(new int[4]);
  CHECK(OPAQUE(arrays) == 1);
}
