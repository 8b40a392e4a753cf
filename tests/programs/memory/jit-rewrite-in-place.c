// Generated code in an anonymous mapping is rewritten and run again.
// BUILD: gcc -O2
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int main(void) {
  unsigned char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (code == MAP_FAILED) return 2;
  for (int value = 1; value <= 3; value++) {
    code[0] = 0xb8; /* mov eax, value; ret */
    memcpy(code + 1, &value, 4);
    code[5] = 0xc3;
    __builtin___clear_cache((char*)code, (char*)code + 6);
    printf("%d\n", ((int (*)(void))code)());
  }
  return 0;
}
