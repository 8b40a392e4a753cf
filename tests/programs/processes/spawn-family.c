// system, popen and posix_spawn, with a failed exec reported to the parent.
// VALGRIND-DIFFERS: posix_spawn cannot report a failed exec, since the child shares no memory
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>

#include "support.h"

int main(void) {
  CHECK(WEXITSTATUS(system("exit 3")) == 3);
  char line[32];
  FILE* output = popen("echo spawned", "r");
  CHECK(fgets(line, sizeof line, output) != NULL && pclose(output) == 0);
  fputs(line, stdout);
  pid_t child;
  CHECK(posix_spawn(&child, "./missing", NULL, NULL, (char*[]){"missing", NULL}, environ) == ENOENT);
  return 0;
}
