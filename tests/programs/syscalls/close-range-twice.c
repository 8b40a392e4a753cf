// close_range over one descriptor is a close of it. A longer range may have gaps.
// ARGS: --track-fds=yes
#include <fcntl.h>
#include <sys/syscall.h>

#include "support.h"

int main(void) {
  const int fd = open("/dev/null", O_WRONLY);
  CHECK(dup2(fd, 40) == 40 && close(fd) == 0);
  if (syscall(SYS_close_range, 40, 40, 0) != 0) SKIP("close_range is not available");
  syscall(SYS_close_range, 39, 41, 0);
  syscall(SYS_close_range, 40, 40, 0);  // EXPECT: BadClose
  return 0;
}
