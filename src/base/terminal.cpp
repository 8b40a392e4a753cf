#include "base/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

namespace mylna {

bool shares_terminal(int terminal) {
  struct stat output {};
  if (fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode)))
    return true;
  const pid_t foreground = tcgetpgrp(terminal);
  return foreground > 0 && foreground != getpid();
}

}  // namespace mylna
