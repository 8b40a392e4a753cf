// Prints the answer of each plug-in that it is given. With BUG in the environment it makes two errors.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static int sum(const volatile int* numbers, int count) {
  int total = 0;
  for (int index = 0; index < count; index++) total += numbers[index];
  return total;
}

int main(int argc, char** argv) {
  const int has_bug = getenv("BUG") != NULL;
  int* numbers = malloc(4 * sizeof *numbers);
  for (int index = has_bug; index < 4; index++) numbers[index] = index;
  if (sum(numbers, 4 + has_bug) == 1000) puts("never");
  free(numbers);
  for (int index = 1; index < argc; index++) {
    void* plugin = dlopen(argv[index], RTLD_LAZY);
    printf("%d\n", ((int (*)(void))dlsym(plugin, "answer"))());
    dlclose(plugin);
  }
  return 0;
}
