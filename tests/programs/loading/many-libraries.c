// The dynamic linker compares each new library's name with all the others. That takes no slow path, of which there
// would be half a million.
// BUILD: gcc -O2
// PLUGIN: this file
// ARGS: --stats=yes --leak-check=no
// LOG: slow paths: [\d.]+ s for (\d?\d,)?\d{1,3} instructions
// MEMCHECK-ONLY: it counts Memcheck's work
// VALGRIND-DIFFERS: it has other statistics
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sendfile.h>

#include "support.h"

#ifdef PLUGIN
int count(void) {
  static int calls;
  return ++calls;
}
#else
int main(int argc, char** argv) {
  char path[4096];
  snprintf(path, sizeof path, "%s.so", argv[0]);
  const int original = open(path, O_RDONLY);
  for (int index = 0; index < 500; index++) {
    snprintf(path, sizeof path, "./copy-%d.so", index);
    const int copy = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    CHECK(sendfile(copy, original, &(off_t){0}, 1 << 30) > 0 && close(copy) == 0);
    CHECK(((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "count"))() == 1);
  }
  return 0;
}
#endif
