// A leak made by a plugin that was closed before exit still gets a function name and line.
// BUILD: gcc -O0
// VALGRIND-DIFFERS: it drops an unloaded library's symbols
// PLUGIN: this file
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PLUGIN
void plugin_start(void) {
  char* volatile config;
  for (int i = 0; i < 5; i++)
    config = malloc(72);  // EXPECT: DefinitelyLost in=plugin_start
  config = NULL;
}
#else
int main(int argc, char** argv) {
  char path[4096];
  (void)argc;
  snprintf(path, sizeof path, "%s.so", argv[0]);
  void* plugin = dlopen(path, RTLD_NOW);
  if (!plugin) return 2;
  ((void (*)(void))dlsym(plugin, "plugin_start"))();
  return dlclose(plugin);
}
#endif
