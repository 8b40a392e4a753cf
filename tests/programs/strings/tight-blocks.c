// libc's vector routines on strings that end with their block, or before undefined bytes.
// BUILD: {gcc,clang} {-O2,-O0} -fno-builtin
#include <strings.h>

#include "support.h"

static size_t exercise(char* text, char* copy, size_t length) {
  for (size_t i = 0; i < length; i++) text[i] = 'a' + i % 23;
  text[length] = 0;
  CHECK(strlen(text) == length && strnlen(text, 500) == length);
  CHECK(stpcpy(copy, text) == copy + length && strcmp(copy, text) == 0 && strncmp(copy, text, 500) == 0);
  CHECK(strcasecmp(copy, text) == 0 && strncasecmp(copy, text, 500) == 0 && memcmp(copy, text, length) == 0);
  CHECK(!strchr(text, 'z') && !strrchr(text, 'z') && !memchr(text, 'z', length) && !memrchr(text, 'z', length));
  CHECK(strchrnul(text, 'z') == text + length && rawmemchr(text, 0) == text + length);
  CHECK(!strstr(text, "zz") && !strcasestr(text, "ZZ") && !strpbrk(text, "yz") && !memmem(text, length, "zz", 2));
  copy[0] = 0;
  CHECK(strcat(copy, text) == copy && stpncpy(copy, text, length) == copy + length);
  CHECK(mempcpy(copy, text, length) == copy + length && strcoll(copy, text) == 0);
  free(strdup(text));
  free(strndup(text, 7));
  return strspn(text, "abcdefg") + strcspn(text, "tuv");
}

int main(void) {
  size_t total = 0;
  for (size_t length = 0; length < 140; length++) {
    for (size_t slack = 0; slack <= 70; slack += 70) {
      const size_t offset = length % 5;
      char* text = malloc(offset + length + 1 + slack);
      char* copy = malloc(length + 1 + slack);
      total += exercise(text + offset, copy, length);
      free(text);
      free(copy);
    }
  }
  printf("%zu\n", total);
  return 0;
}
