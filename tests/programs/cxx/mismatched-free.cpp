// Each allocator has its own way to release.
#include "support.h"

int main() {
  int* single = OPAQUE(new int);  // @new
  free(single);  // EXPECT: MismatchedFree block=@new says="0 bytes inside a block of size 4 alloc'd"
  char* array = OPAQUE(new char[1]);  // @array
  delete array;  // EXPECT: MismatchedFree block=@array in="operator delete"
  single = OPAQUE(new int);  // @again
  delete[] single;  // EXPECT: MismatchedFree block=@again in="operator delete[]"
  single = static_cast<int*>(OPAQUE(malloc(4)));  // @malloc
  delete single;  // EXPECT: MismatchedFree block=@malloc
  return 0;
}
