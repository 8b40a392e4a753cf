// The operators of a C++ library that is linked statically are still told apart.
// BUILD: {gcc,clang} -O1 {-static-libstdc++,-static}
// VALGRIND-DIFFERS: it does not replace a static malloc
#include "support.h"

int main() {
  free(OPAQUE(new int[4]));  // EXPECT: MismatchedFree
  delete OPAQUE(new int[4]);  // EXPECT: MismatchedFree
  delete OPAQUE((int*)malloc(4));  // EXPECT: MismatchedFree
  delete OPAQUE(new int);
}
