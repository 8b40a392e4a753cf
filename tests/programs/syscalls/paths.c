// A path is read up to its terminator, and a failed call defines nothing.
#include <fcntl.h>
#include <sys/stat.h>

#include "support.h"

int main(void) {
  struct stat* status = OPAQUE(malloc(sizeof *status));
  char* path = OPAQUE(malloc(64));
  strcpy(path, "missing");
  CHECK(stat(path, status) == -1);
  DECIDE(status->st_size);  // EXPECT: UninitCondition
  CHECK(stat(".", status) == 0);
  DECIDE(status->st_size);
  path[2] = blur('s', 1);
  KEEP(access(path, R_OK));  // EXPECT: UninitBuffer param=access(pathname) says="2 bytes inside"
  path[2] = 's';
  free(OPAQUE(path));  // @free
  KEEP(open(path, O_RDONLY));  // EXPECT: InvalidBuffer says=openat( freed=@free
  KEEP(chdir(OPAQUE((char*)NULL)));  // EXPECT: InvalidBuffer param=chdir(path) says="0x0 is not stack'd"
  free(status);
  return 0;
}
