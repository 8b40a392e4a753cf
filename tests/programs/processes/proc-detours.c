// /proc/self/exe names the program by whatever path it is reached, and is still a link.
// VALGRIND-DIFFERS: it knows only the plain path
#include <errno.h>
#include <fcntl.h>

#include "support.h"

int main(void) {
  char plain[4096] = "", dotted[4096] = "", relative[4096] = "";
  CHECK(readlink("/proc/self/exe", plain, sizeof plain) > 0);
  CHECK(readlink("/proc//self/../self/exe", dotted, sizeof dotted) > 0 && strcmp(dotted, plain) == 0);
  CHECK(chdir("/proc/self") == 0);
  CHECK(readlink("exe", relative, sizeof relative) > 0 && strcmp(relative, plain) == 0);
  CHECK(open("exe", O_RDONLY | O_NOFOLLOW) == -1 && errno == ELOOP);
  return 0;
}
