// A call that has no row reaches the kernel, which refuses it.
#include <errno.h>
#include <sys/syscall.h>

#include "support.h"

int main(void) {
  for (int i = 0; i < 3; i++) CHECK(syscall(1000) == -1 && errno == ENOSYS);
  return 0;
}
