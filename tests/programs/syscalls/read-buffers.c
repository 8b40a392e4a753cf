// A read defines as many bytes as it returns, and needs room for all that it asks.
#include <sys/uio.h>

#include "support.h"

int main(void) {
  int ends[2];
  CHECK(pipe(ends) == 0 && write(ends[1], "abc", 3) == 3);
  char* p = OPAQUE(malloc(32));  // @alloc
  CHECK(read(ends[0], p, 10) == 3);
  DECIDE(p[2]);
  DECIDE(p[3]);  // EXPECT: UninitCondition
  const struct iovec parts[] = {{p + 10, 2}, {p + 20, 8}};
  CHECK(write(ends[1], "abcde", 5) == 5 && readv(ends[0], parts, 2) == 5);
  DECIDE(p[11] + p[22]);
  DECIDE(p[23]);  // EXPECT: UninitCondition
  CHECK(write(ends[1], "a", 1) == 1);
  KEEP(read(ends[0], p, 33));  // EXPECT: InvalidBuffer param=read(buf) block=@alloc
  free(p);
  return 0;
}
