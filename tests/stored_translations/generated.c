// Calls code of its own making, which returns its argument, through a pointer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int (*generated)(void);

__attribute__((noinline)) static void print_result(void) { printf("%d\n", generated()); }

int main(int argc, char** argv) {
  const unsigned char code[] = {0xB8, argc > 1 ? atoi(argv[1]) : 0, 0, 0, 0, 0xC3};  // mov eax, N; ret
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  memcpy(page, code, sizeof code);
  mprotect(page, 4096, PROT_READ | PROT_EXEC);
  generated = page;
  puts("calling");
  print_result();
  return 0;
}
