// The aligned allocators align, and their blocks are checked.
#include <malloc.h>

#include "support.h"

int main(void) {
  void* first = NULL;
  CHECK(posix_memalign(&first, 256, 40) == 0);  // @posix
  volatile char* second = OPAQUE(aligned_alloc(64, 128));  // @c11
  volatile char* third = OPAQUE(memalign(4096, 10));  // @memalign
  volatile char* fourth = OPAQUE(valloc(10));
  CHECK((uintptr_t)OPAQUE(first) % 256 == 0 && (uintptr_t)second % 64 == 0);
  CHECK((uintptr_t)third % 4096 == 0 && (uintptr_t)fourth % 4096 == 0);
  ((volatile char*)OPAQUE(first))[40] = 1;  // EXPECT: InvalidWrite block=@posix
  second[-1] = 1;  // EXPECT: InvalidWrite block=@c11
  third[10] = 1;  // EXPECT: InvalidWrite block=@memalign
  DECIDE(fourth[0]);  // EXPECT: UninitCondition
  free(first);
  free((void*)second);
  free((void*)third);
  free((void*)fourth);
  return 0;
}
