// Use after free through a linked-in allocator that exports only the well-known names mi_malloc and mi_free
// (a small stand-in is defined here).
// BUILD: gcc -O0
// VALGRIND-DIFFERS: it does not know these names
#include <stdio.h>
#include <sys/mman.h>

static char* cursor;
static void* spare;

void* mi_malloc(size_t size) {
  if (size > 64) return NULL;
  void* cell = spare;
  if (cell) return spare = *(void**)cell, cell;
  if (!cursor) cursor = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cursor += 64;
  return cursor - 64;
}

void mi_free(void* cell) {
  *(void**)cell = spare;
  spare = cell;
}

int main(void) {
  int* record = mi_malloc(32);
  record[5] = 99;
  mi_free(record);
  volatile int value = record[5];  // EXPECT: InvalidRead size=4
  (void)value;
  puts("finished");
  return 0;
}
