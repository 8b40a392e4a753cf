// --track-fds finds a descriptor that is closed twice, and one that is left open.
// ARGS: --track-fds=yes
#include <fcntl.h>

#include "support.h"

int main(void) {
  const int kept = open("/dev/null", O_RDONLY);  // EXPECT: OpenDescriptor says=/dev/null
  const int twice = dup(kept);  // @open
  close(twice);  // @close
  close(twice);  // EXPECT: BadClose freed=@close block=@open
  return 0;
}
