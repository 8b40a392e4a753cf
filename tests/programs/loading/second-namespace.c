// A namespace of dlmopen has a C library with an errno of its own, and the first library still cleans up at exit.
// BUILD: gcc -O1
// PLUGIN:
// VALGRIND-DIFFERS: it sets the first library's errno
#include <dlfcn.h>
#include <errno.h>

#include "support.h"

#ifdef PLUGIN
int errno_of_huge_malloc(void) {
  errno = 0;
  return OPAQUE(malloc(OPAQUE(1UL << 60))) != NULL ? -1 : *OPAQUE(&errno);
}
#else
int main(int count, char** arguments) {
  char path[4096];
  snprintf(path, sizeof path, "%s.so", arguments[0]);
  void* plugin = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
  CHECK(plugin != NULL);
  CHECK(((int (*)(void))dlsym(plugin, "errno_of_huge_malloc"))() == ENOMEM);
  printf("closed: %d\n", dlclose(plugin));
  return 0;
}
#endif
