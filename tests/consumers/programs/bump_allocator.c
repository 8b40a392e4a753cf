// An allocator that nothing but its name gives away.
#include <stddef.h>

void* malloc(size_t size) {
  static _Alignas(16) char arena[1 << 16];
  static size_t used;
  void* block = arena + used;
  used += (size + 15) & ~(size_t)15;
  return block;
}

int main(void) { return malloc(8) == NULL; }
