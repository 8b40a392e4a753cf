// With NAME, a plug-in that overruns and leaks a block. Otherwise its host: after each argument, which is a
// shell command, it loads, runs and unloads plugin.so.
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef NAME
void NAME(void) {
  char* block = malloc(SIZE);
  if (getenv("OVERRUN")) block[SIZE] = 1;
}
void run(void) { NAME(); }
#else
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (system(argv[i]) != 0) return 2;
    void* plugin = dlopen("./plugin.so", RTLD_NOW);
    if (getenv("DELETE")) unlink("plugin.so");
    ((void (*)(void))dlsym(plugin, "run"))();
    dlclose(plugin);
  }
  return 0;
}
#endif
