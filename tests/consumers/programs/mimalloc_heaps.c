// mimalloc's heaps, and its functions that copy strings. Each marked line is an error.
#include <mimalloc.h>
#include <stdio.h>
#include <string.h>

static bool add_size(const mi_heap_t* heap, const mi_heap_area_t* area, void* block, size_t size,
                     void* total) {
  if (block != NULL) *(size_t*)total += size;
  return true;
}

int main(void) {
  mi_heap_t *doomed = mi_heap_new(), *merged = mi_heap_new();
  char* named = mi_heap_malloc(doomed, 32);
  char* text = mi_heap_strdup(doomed, "fifteen letters");
  char* survivor = mi_heap_strndup(merged, "survivor", 4);
  mi_heap_t* first = mi_heap_set_default(doomed);
  char* by_default = mi_malloc(16);
  mi_heap_set_default(first);
  char* outside = mi_strdup("outside");
  size_t total = 0;
  mi_heap_visit_blocks(doomed, true, add_size, &total);
  const bool has[] = {mi_heap_contains_block(doomed, by_default), mi_heap_contains_block(doomed, outside),
                      mi_heap_contains_block(first, outside)};
  mi_heap_destroy(doomed);
  mi_heap_delete(merged);
  const int status = mi_reallocarr(&outside, 2, 10);
  printf("total %zu, has %d%d%d, %s, %d %s, %d%d\n", total, has[0], has[1], has[2], survivor, status, outside,
         mi_expand(outside, 10) == outside, mi_expand(outside, 1000) == NULL);
  char* path = mi_realpath("/", NULL);
  volatile char sink = named[0];  // freed
  sink = text[0];                 // freed
  sink = by_default[0];           // freed
  sink = survivor[5];             // past the end
  mi_free(survivor);
  mi_free(outside);
  mi_free(path);
  return 0;
}
