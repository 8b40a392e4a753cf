// An error in a library that is opened, closed and opened again, with thread-local storage of its own.
// PLUGIN: this file
#include <dlfcn.h>

#include "support.h"

#ifdef PLUGIN
static __thread int calls;

int poke(volatile char* p, int index) {
  p[index] = 1;  // EXPECT: InvalidWrite in=poke via=@call block=@alloc
  return ++calls;
}
#else
int main(int argc, char** argv) {
  char* path;
  CHECK(asprintf(&path, "%s.so", argv[0]) > 0);
  char* p = malloc(2);  // @alloc
  for (int index = 0; index < OPAQUE(3); index++) {
    void* plugin = dlopen(path, RTLD_NOW);
    int (*poke)(char*, int) = dlsym(plugin, "poke");
    CHECK(poke(p, index) == 1);  // @call
    dlclose(plugin);
  }
  free(p);
  free(path);
  return 0;
}
#endif
