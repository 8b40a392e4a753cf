// 1 TiB of address space is reserved and three pages of it are used.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it refuses the mapping
#include <stdio.h>
#include <sys/mman.h>

int main(void) {
  size_t span = 1ul << 40;
  char* base = mmap(NULL, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (base == MAP_FAILED) return printf("mmap: %m\n"), 1;
  size_t spots[] = {0, span / 2, span - 4096};
  for (int i = 0; i < 3; i++) {
    volatile char* page = base + spots[i];
    if (mprotect((void*)page, 4096, PROT_READ | PROT_WRITE)) return 2;
    page[5] = i + 1;
    printf("%d %d\n", page[0], page[5]);
  }
  return munmap(base, span);
}
