// The core requests of valgrind.h, which work under every tool.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#ifdef PLUGIN
extern int square(int);
int I_REPLACE_SONAME_FNNAME_ZZ(NONE, squZa)(int value) { return -value; }
#else
int square(int value) { return value * value; }

long I_WRAP_SONAME_FNNAME_ZU(libcZdsoZa, atol)(const char* text) {
  OrigFn original;
  long result;
  VALGRIND_GET_ORIG_FN(original);
  CALL_FN_W_W(result, original, text + 1);
  return result + 1000;
}

static long weigh(long thread, long a, long b, long c) { return thread * 1000 + a * 100 + b * 10 + c; }

static void misuse_descriptors(void) {
  int twice = open("/dev/null", O_RDONLY);
  closefrom(twice);
  close(twice);
  printf("left open: %d\n", open("/dev/zero", O_RDONLY));
  write(77, "", 1);
}

int main(int argc, char** argv) {
  if (strcmp(argv[1], "descriptors") == 0) return misuse_descriptors(), 0;
  int length = VALGRIND_PRINTF("[%5d|%-4s|%.2s|%llx|%*c|%.1f|%%|%n|%s]\n", -42, "ab", "xyz", 1ULL << 40, 3,
                               'q', 2.5, "end");
  VALGRIND_PRINTF_BACKTRACE("printed %d\n", length);
  printf("called %ld\n", (long)VALGRIND_NON_SIMD_CALL3(weigh, 2, 3, 4));
  printf("wrapped %ld\n", atol("912"));

  int before = square(3);
  void* plugin = dlopen(argv[1], RTLD_NOW);
  int during = square(3);
  dlclose(plugin);
  printf("replaced %d %d %d\n", before, during, square(3));

  char place[64];
  VALGRIND_MAP_IP_TO_SRCLOC(square, place);
  printf("%s\n", place);
  VALGRIND_CLO_CHANGE("--vgdb-error=77");
  VALGRIND_CLO_CHANGE("--tool=massif");
  int known = VALGRIND_MONITOR_COMMAND("v.info n_errs_found");
  printf("commands %d %d\n", known, (int)VALGRIND_MONITOR_COMMAND("nonsense"));
  return 0;
}
#endif
