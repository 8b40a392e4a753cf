// An alignment that is no power of two is one error, in new and in delete.
// BUILD: gcc -O0 {,-static-libstdc++}
// VALGRIND-DIFFERS: its operator new cannot throw
#include <new>

#include "support.h"

int main() {
  const std::align_val_t lane{OPAQUE(24UL)};
  try {
    KEEP(::operator new[](96, lane));  // EXPECT: BadAlignment
  } catch (const std::bad_alloc&) {
  }
  CHECK(::operator new(96, lane, std::nothrow) == nullptr);  // EXPECT: BadAlignment
  ::operator delete(OPAQUE((void*)nullptr), lane);  // EXPECT: BadAlignment
}
