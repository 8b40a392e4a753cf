// An aligned block must be deleted with its alignment.
#include <new>

#include "support.h"

int main() {
  void* p = OPAQUE(operator new(64, std::align_val_t(64)));  // @new
  operator delete(p, std::align_val_t(32));  // EXPECT: MismatchedAlignment block=@new
  return 0;
}
