// --trace-children-skip-by-arg lets a child run unchecked.
// ARGS: --trace-children=yes --trace-children-skip-by-arg=unchecked
#include <sys/wait.h>

#include "support.h"

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "unchecked") == 0) {
    DECIDE(undefined());
    return 7;
  }
  if (argc > 1) {
    DECIDE(undefined() & 1);  // EXPECT: UninitCondition
    return 7;
  }
  for (int i = 0; i < 2; i++) {
    if (fork() == 0) {
      execl(argv[0], argv[0], i == 0 ? "unchecked" : "checked", NULL);
      _exit(1);
    }
    int status;
    CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 7);
  }
  return 0;
}
