// Those of mimalloc's functions that read the program's memory or call it back, and so are guest code.

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The runtime serves these: see allocator_names.S.
#pragma GCC visibility push(hidden)
void* mi_malloc_small(size_t size);
void* mi_heap_malloc(void* heap, size_t size);
void* mi_reallocn(void* block, size_t count, size_t size);
size_t sallocx(void* block);
void* mi_heap_next_block(void* heap, void* after);
#pragma GCC visibility pop

char* mi_heap_strndup(void* heap, const char* text, size_t limit) {
  if (text == NULL) return NULL;
  size_t length = 0;
  while (length < limit && text[length] != '\0') ++length;
  char* copy = heap == NULL ? mi_malloc_small(length + 1) : mi_heap_malloc(heap, length + 1);
  if (copy == NULL) return NULL;
  for (size_t index = 0; index < length; ++index) copy[index] = text[index];
  copy[length] = '\0';
  return copy;
}

char* mi_heap_strdup(void* heap, const char* text) { return mi_heap_strndup(heap, text, SIZE_MAX); }
char* mi_strndup(const char* text, size_t limit) { return mi_heap_strndup(NULL, text, limit); }
char* mi_strdup(const char* text) { return mi_heap_strndup(NULL, text, SIZE_MAX); }

int mi_reallocarr(void** block, size_t count, size_t size) {
  if (block == NULL) return EINVAL;
  void* moved = mi_reallocn(*block, count, size);
  if (moved == NULL) return ENOMEM;
  *block = moved;
  return 0;
}

// mi_heap_area_t, with room for the fields that later versions add.
struct Area {
  void* blocks;
  size_t reserved, committed, used, block_size, full_block_size, later[2];
};
typedef bool Visitor(void* heap, const struct Area* area, void* block, size_t size, void* argument);

// Each block is an area of its own.
bool mi_heap_visit_blocks(void* heap, bool visits_blocks, Visitor* visit, void* argument) {
  for (void* block = mi_heap_next_block(heap, NULL); block != NULL; block = mi_heap_next_block(heap, block)) {
    const size_t size = sallocx(block);
    const struct Area area = {block, size, size, 1, size, size, {0, 0}};
    if (!visit(heap, &area, NULL, size, argument)) return false;
    if (visits_blocks && !visit(heap, &area, block, size, argument)) return false;
  }
  return true;
}
