// Programs that watch their own heap see their blocks come and go.
#include <malloc.h>

#include "support.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

int main(void) {
  const size_t before = mallinfo2().uordblks;
  void* block = OPAQUE(malloc(50000));
  CHECK(mallinfo2().uordblks >= before + 50000);
  CHECK((size_t)mallinfo().uordblks == mallinfo2().uordblks);
  CHECK(mallinfo2().arena == mallinfo2().uordblks + mallinfo2().fordblks && mallinfo2().fordblks != 0);
  free(block);
  CHECK(mallinfo2().uordblks < before + 50000);
  return 0;
}
