// A correct statically linked program that uses malloc, string functions and stdio.
// BUILD: gcc -O2 -static
// VALGRIND-DIFFERS: it reports false errors in a static libc
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  char* volatile text = malloc(40);
  strcpy(text, "linked statically");
  printf("%s %zu\n", text, strlen(text));
  free(text);
  return 0;
}
