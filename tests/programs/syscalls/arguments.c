// Argument registers are checked as far as the kernel reads them.
#include <fcntl.h>
#include <sys/syscall.h>

#include "support.h"

int main(void) {
  const int file = open("/dev/null", O_RDONLY);
  KEEP(lseek(file, blur(0, 1), SEEK_SET));  // EXPECT: UninitArgument param=lseek(offset)
  KEEP(syscall(SYS_fcntl, file, F_GETFL, undefined()));
  KEEP(syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY, undefined()));
  KEEP(syscall(SYS_close, blur(file, 0xffUL << 32)));
  _exit(blur(0, 0x100));  // EXPECT: UninitArgument param=exit_group(status)
}
