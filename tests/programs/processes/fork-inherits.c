// A child inherits blocks and definedness, and its changes stay its own.
#include <sys/wait.h>

#include "support.h"

int main(void) {
  volatile char* p = OPAQUE(malloc(4));  // @alloc
  const pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    DECIDE(p[1]);  // EXPECT: UninitCondition
    p[0] = 1;
    p[4] = 1;  // EXPECT: InvalidWrite block=@alloc
    free((void*)p);
    exit(6);
  }
  int status;
  CHECK(wait(&status) == child && WEXITSTATUS(status) == 6);
  DECIDE(p[0]);  // EXPECT: UninitCondition
  free((void*)p);
  return 0;
}
