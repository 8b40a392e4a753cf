// A copy that reads past its block is an error even where the bytes are in the block's last aligned word.
// BUILD: gcc -O0 -fno-builtin
// VALGRIND-DIFFERS: it takes the last word for a harmless partial load
#include <wchar.h>

#include "support.h"

void* __memcpy_chk(void*, const void*, size_t, size_t);

int main(void) {
  char* field = calloc(15, 1);  // @alloc
  char* copy = malloc(64);
  memcpy(copy, field, 15);
  memcpy(copy, field, 16);  // EXPECT: InvalidRead block=@alloc
  memmove(copy, field + 8, 8);  // EXPECT: InvalidRead block=@alloc
  mempcpy(copy, field, 16);  // EXPECT: InvalidRead block=@alloc
  __memcpy_chk(copy, field, 16, 64);  // EXPECT: InvalidRead block=@alloc
  bcopy(field, copy, 16);  // EXPECT: InvalidRead block=@alloc
  wmemcpy((wchar_t*)copy, (wchar_t*)field, 4);  // EXPECT: InvalidRead block=@alloc
  KEEP(wcslen((wchar_t*)field + 3));  // EXPECT: InvalidRead size=4 block=@alloc
  void *to = copy, *from = field;
  size_t words = 2;
  __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");  // EXPECT: InvalidRead size=8 block=@alloc
  free(field);
  free(copy);
  return 0;
}
