// A program that only a descriptor leads to is followed, although the exec closes that. It has its parent's limit on
// memory, and no descriptor more.
// BUILD: gcc -O2
// ARGS: --trace-children=yes
// MEMCHECK-ONLY: it needs --trace-children
// VALGRIND-DIFFERS: it needs a path
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <valgrind/valgrind.h>

#include "support.h"

int main(int argc, char** argv) {
  const long limit = 1L << 30;
  char state[32], link[32];
  const int file = memfd_create("copy", MFD_CLOEXEC), original = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  snprintf(state, sizeof state, "%d %d %d", file, original, RUNNING_ON_VALGRIND);
  if (argc == 1) CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
  if (argc > 1) CHECK(strcmp(argv[1], state) == 0);
  CHECK(mmap(NULL, limit, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
  if (argc == 3) return 0;

  CHECK(sendfile(file, original, NULL, limit) > 0);
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  argc == 1 ? fexecve(file, (char*[]){"copy", state, NULL}, environ) : execl(link, "copy", state, "last", NULL);
  return 1;
}
