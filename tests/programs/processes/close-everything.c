// Closing or replacing every descriptor, and waiting for any child, leaves reports working.
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support.h"

int main(void) {
  DECIDE(undefined());  // EXPECT: UninitCondition
  CHECK(wait(NULL) == -1 && errno == ECHILD);
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  const int top = limit.rlim_cur < 70000 ? limit.rlim_cur : 70000;
  for (int fd = 3; fd < top; fd++) CHECK(close(fd) == -1);
  for (int fd = top - 40; fd < top; fd++) CHECK(dup2(STDIN_FILENO, fd) == fd && close(fd) == 0);
  closefrom(3);
  CHECK(open("/dev/null", O_RDONLY) == 3);
  DECIDE(undefined() & 1);  // EXPECT: UninitCondition
  return 0;
}
