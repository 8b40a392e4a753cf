// Buffers that the kernel reads must be addressable and defined.
#include <fcntl.h>
#include <sys/uio.h>

#include "support.h"

int main(void) {
  const int out = open("/dev/null", O_WRONLY);
  char* p = OPAQUE(malloc(10));  // @alloc
  memset(p, 0, 6);
  KEEP(write(out, p, 6));
  KEEP(write(out, p, 7));  // EXPECT: UninitBuffer param=write(buf) block=@alloc says="6 bytes inside a block of size 10"
  const struct iovec parts[] = {{p, 2}, {p + 5, 3}};
  KEEP(writev(out, parts, 2));  // EXPECT: UninitBuffer says="writev(vector[" block=@alloc
  memset(p, 0, 10);
  KEEP(write(out, OPAQUE(p), 11));  // EXPECT: InvalidBuffer param=write(buf) says="0 bytes after"
  free(p);
  return 0;
}
