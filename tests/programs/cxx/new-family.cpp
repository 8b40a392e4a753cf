// Every form of new, released by its own form of delete.
// BUILD: {gcc,clang} {-O2,-O0} -fsized-deallocation
#include <new>

#include "support.h"

struct alignas(128) Wide {
  char bytes[128];
};

int main() {
  delete OPAQUE(new int(1));
  delete[] OPAQUE(new int[3]());
  delete OPAQUE(new (std::nothrow) int);
  delete[] OPAQUE(new (std::nothrow) int[3]);
  Wide* wide = OPAQUE(new Wide);
  CHECK(reinterpret_cast<uintptr_t>(wide) % 128 == 0);
  delete wide;
  delete[] OPAQUE(new (std::nothrow) Wide[2]);
  operator delete(OPAQUE(operator new(0)));
  operator delete(OPAQUE(operator new(5, std::nothrow)), std::nothrow);
  CHECK(OPAQUE(new (std::nothrow) char[OPAQUE(1UL << 60)]) == nullptr);
  return 0;
}
