// A followed execveat obeys its flags: it may only ask, and it refuses a link, an empty path or an unknown flag.
// BUILD: gcc -O2
// ARGS: --trace-children=yes
// VALGRIND-DIFFERS: it runs the file
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "support.h"

enum { kCheckOnly = 0x10000 };

static int error_of(int directory, const char* path, int flags) {
  char* arguments[] = {"again", "again", NULL};
  return syscall(SYS_execveat, directory, path, arguments, environ, flags) == 0 ? 0 : errno;
}

int main(int argc, char** argv) {
  CHECK(argc == 1);
  const int verdict = error_of(AT_FDCWD, argv[0], kCheckOnly);
  CHECK(verdict == 0 || verdict == EINVAL);
  CHECK(error_of(AT_FDCWD, argv[0], 1) == EINVAL);
  CHECK(error_of(AT_FDCWD, "/proc/self/exe", AT_SYMLINK_NOFOLLOW) == ELOOP);
  CHECK(error_of(open(argv[0], O_RDONLY), "", 0) == ENOENT);
  return 0;
}
