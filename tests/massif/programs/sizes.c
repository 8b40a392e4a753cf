// Blocks of the sizes round each boundary of a size class keep their bytes when they grow.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static int survives(size_t size, size_t first_size) {
  unsigned char* block = realloc(malloc(first_size), size);
  memset(block, 0x5A, size);
  const int has_room = malloc_usable_size(block) >= size;
  block = realloc(block, 3 * size);
  const int is_kept = block[0] == 0x5A && block[size - 1] == 0x5A;
  free(block);
  return has_room && is_kept;
}

int main(void) {
  for (size_t power = 64; power <= 1 << 20; power *= 2) {
    for (size_t size = power; size < 2 * power; size += power / 8) {
      for (size_t less = 0; less <= 32; less += 16) {
        if (!survives(size - less, size - less) || !survives(size - less, size - less - 1)) return 1;
        if (!survives(size - less + 1, 1)) return 1;
      }
    }
  }
  return 0;
}
