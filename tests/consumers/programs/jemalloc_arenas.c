// An arena that is reset takes its blocks along.
#include <stdio.h>

int mallctl(const char* name, void* old, size_t* old_size, void* new, size_t new_size);
void* mallocx(size_t size, int flags);

int main(void) {
  unsigned arena;
  size_t size = sizeof arena;
  mallctl("arenas.create", &arena, &size, NULL, 0);
  const int without_cache = 1 << 8;
  volatile char* block = mallocx(24, (arena + 1) << 20 | without_cache);
  char name[32];
  snprintf(name, sizeof name, "arena.%u.reset", arena);
  printf("reset: %d\n", mallctl(name, NULL, NULL, NULL, 0));
  volatile char sink = block[3];
  return 0;
}
