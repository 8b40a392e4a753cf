// An alignment must be a power of two.
#include <errno.h>

#include "support.h"

int main(void) {
  void* p = NULL;
  const int result = posix_memalign(&p, OPAQUE(24), 48);  // EXPECT: BadAlignment says="24"
  CHECK(result == EINVAL);
  return 0;
}
