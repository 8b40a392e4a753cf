// Wide strings that end with their block.
// BUILD: {gcc,clang} {-O2,-O0} -fno-builtin
#include <wchar.h>

#include "support.h"

int main(void) {
  for (size_t length = 0; length < 70; length++) {
    wchar_t* text = malloc((length + 1) * sizeof *text);
    wchar_t* copy = malloc((length + 1) * sizeof *copy);
    wmemset(text, L'x', length)[length] = 0;
    CHECK(wcslen(text) == length && wcsnlen(text, 500) == length);
    CHECK(wcscmp(wcscpy(copy, text), text) == 0 && wcsncmp(copy, text, 500) == 0 && wmemcmp(copy, text, length) == 0);
    CHECK(!wcschr(text, L'z') && !wcsrchr(text, L'z') && !wmemchr(text, L'z', length));
    free(text);
    free(copy);
  }
  return 0;
}
