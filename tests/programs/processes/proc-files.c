// The files of /proc show the program alone, by each of their names, and writing code through one takes effect.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it shows its own mappings
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/mman.h>

#include "support.h"

static void check_maps(const char* path) {
  FILE* file = fopen(path, "r");
  char line[4096];
  int own = 0;
  while (fgets(line, sizeof line, file)) {
    CHECK(!strstr(line, "mylna-runtime"));
    own += strstr(line, "proc-files") != NULL;
  }
  CHECK(own > 0 && fclose(file) == 0);
}

int main(void) {
  char path[4096] = "";
  const int folder = open("/proc/self", O_DIRECTORY);
  CHECK(readlinkat(folder, "exe", path, sizeof path - 1) > 0 && strstr(path, "proc-files"));
  check_maps("/proc/self/smaps");
  snprintf(path, sizeof path, "/proc/self/task/%d/maps", gettid());
  check_maps(path);

  char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, "\xb8\1\0\0\0\xc3", 6);  // mov $1, %eax; ret
  CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0 && ((int (*)(void))code)() == 1);
  // A hardened kernel refuses.
  if (pwrite(open("/proc/self/mem", O_RDWR), "\2", 1, (off_t)code + 1) == 1) CHECK(((int (*)(void))code)() == 2);
  return 0;
}
