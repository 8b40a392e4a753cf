// The dynamic linker's own string routines give no false error on names in tight blocks.
#include <dlfcn.h>

#include "support.h"

int main(void) {
  char* name = strdup("libm.so.6");
  char* symbol = strdup("cbrt");
  char* missing = strdup("libmissing-from-every-system.so");
  void* library = dlopen(name, RTLD_LAZY);
  CHECK(library != NULL && dlopen(missing, RTLD_LAZY) == NULL && dlerror() != NULL);
  printf("%g\n", ((double (*)(double))dlsym(library, symbol))(27));
  free(name);
  free(symbol);
  free(missing);
  return dlclose(library);
}
