// The program finds itself in /proc, the auxiliary vector and its environment, and not the runtime.
// VALGRIND-DIFFERS: stat of /proc/self/exe finds its tool
#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "support.h"

extern const Elf64_Ehdr __ehdr_start;

int main(int argc, char** argv) {
  char text[4096] = "";
  CHECK(readlink("/proc/self/exe", text, sizeof text - 1) > 0 && strcmp(text, argv[0]) == 0);
  struct stat named, own;
  CHECK(stat(argv[0], &named) == 0 && stat("/proc/self/exe", &own) == 0 && own.st_ino == named.st_ino);
  CHECK(fstat(open("/proc/self/exe", O_RDONLY), &own) == 0 && own.st_ino == named.st_ino);
  CHECK(read(open("/proc/self/cmdline", O_RDONLY), text, sizeof text) == strlen(argv[0]) + 1 && strcmp(text, argv[0]) == 0);
  CHECK(strcmp((char*)getauxval(AT_EXECFN), argv[0]) == 0);
  CHECK(getauxval(AT_PHDR) == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
  CHECK(prctl(PR_GET_NAME, text) == 0);
  puts(text);
  for (char** entry = environ; *entry != NULL; entry++) printf("%.*s\n", (int)strcspn(*entry, "="), *entry);
  return 0;
}
