// A vfork child shares memory, and its parent waits for it.
// VALGRIND-DIFFERS: it turns vfork into fork
#include <sys/wait.h>

#include "support.h"

int main(void) {
  static volatile int shared;
  for (int round = 1; round <= 3; round++) {
    const pid_t child = vfork();
    if (child == 0) {
      shared++;
      _exit(4);
    }
    int status;
    CHECK(shared == round && waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 4);
  }
  return 0;
}
