// The faults of wide copies are found as those of narrow ones are.
// BUILD: gcc -O0 -fno-builtin
// VALGRIND-DIFFERS: it replaces only some of these
#include <wchar.h>

#include "support.h"

int main(void) {
  wchar_t* p = malloc(3 * sizeof *p);  // @alloc
  wcpcpy(p, L"abc");  // EXPECT: InvalidWrite size=4 in=wcpcpy block=@alloc says="0 bytes after"
  wcsncpy(p, L"a", 4);  // EXPECT: InvalidWrite in=wcsncpy block=@alloc
  wcpncpy(p, L"a", 4);  // EXPECT: InvalidWrite in=wcpncpy block=@alloc
  wcsncat(p, L"bcd", 2);  // EXPECT: InvalidWrite in=wcsncat block=@alloc
  wchar_t text[32], unset[4];
  wcscpy(text, L"abcdef");
  wcscpy(text, text + 2);  // EXPECT: Overlap function=wcscpy
  unset[1] = 0;
  unset[0] = blur('a', 0xFF);
  wcscat(text, unset);  // EXPECT: UninitCondition in=wcscat
  free(p);
  return 0;
}
