// MAP_FAILED is no buffer and no path, and a system call's number must be defined.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support.h"

int main(void) {
  int ends[2];
  CHECK(pipe(ends) == 0 && write(ends[1], "x", 1) == 1);
  char* failed = OPAQUE(MAP_FAILED);
  CHECK(write(ends[1], failed, 64) == -1);  // EXPECT: InvalidBuffer param=write(buf) says="not stack'd"
  CHECK(read(ends[0], failed, 1) == -1);    // EXPECT: InvalidBuffer param=read(buf)
  CHECK(open(failed, O_RDONLY) == -1);      // EXPECT: InvalidBuffer param=openat(pathname)
  const uint64_t unset = undefined(), zero = OPAQUE(unset) ^ OPAQUE(unset);
  syscall(SYS_getppid + zero);  // EXPECT: UninitArgument param=(syscallno)
  return 0;
}
