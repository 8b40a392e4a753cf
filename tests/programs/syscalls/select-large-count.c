// select looks no further than the descriptor table goes, so a plain fd_set does with any count.
// VALGRIND-DIFFERS: it checks as many bits as the count says
#include <errno.h>
#include <sys/select.h>

#include "support.h"

static int ready(fd_set* set, int fd, int count) {
  FD_ZERO(set);
  FD_SET(fd, set);
  return select(count, NULL, set, NULL, &(struct timeval){0});
}

int main(void) {
  static struct {
    fd_set set;
    char neighbour[4096];
  } data;
  int ends[2];
  CHECK(pipe(ends) == 0);
  memset(data.neighbour, 0x55, sizeof data.neighbour);
  CHECK(ready(&data.set, ends[1], 20000) == 1 && data.neighbour[0] == 0x55);
  fd_set* set = malloc(sizeof *set);
  CHECK(dup2(ends[1], 700) == 700 && ready(set, 700, 20000) == 1);
  CHECK(close(700) == 0 && ready(set, 700, 701) == -1 && errno == EBADF);
  free(set);
  return 0;
}
