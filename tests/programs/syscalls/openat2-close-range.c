// openat2 opens a directory and close_range closes every descriptor above 2 without harming the run.
// BUILD: gcc -O2
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
  struct open_how how = {.flags = O_RDONLY | O_DIRECTORY, .resolve = RESOLVE_BENEATH};
  int fd = syscall(SYS_openat2, AT_FDCWD, ".", &how, sizeof how);
  printf("openat2 %s\n", fd >= 0 ? "ok" : "failed");
  int copy = dup(1);
  printf("close_range %ld\n", syscall(SYS_close_range, 3, ~0u, 0));
  printf("copy is %s\n", fcntl(copy, F_GETFD) < 0 ? "closed" : "open");
  return 0;
}
