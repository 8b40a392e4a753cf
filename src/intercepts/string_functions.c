// The C library's string functions read whole vectors past the ends of strings. These read exactly
// what the standard says, so that every error found in them is the caller's. The runtime answers most
// calls itself, and leaves to these only the ones that have something to report.

#include <stddef.h>

#define INLINE static inline __attribute__((always_inline))
typedef unsigned char Byte;

// Filled in by the runtime from the C library's symbols.
int (*volatile libc_tolower)(int);
int (*volatile libc_tolower_l)(int, void*);
void (*volatile libc_chk_fail)(void);

// The narrow and the wide form of each function.
#define DEFINE_STRING_FUNCTIONS(Char, Difference, len, nlen, chr, rchr, mchr, cmp, ncmp, mcmp, cpy) \
  size_t len(const Char* text) {                                                                    \
    size_t length = 0;                                                                              \
    while (text[length] != 0) ++length;                                                             \
    return length;                                                                                  \
  }                                                                                                 \
  size_t nlen(const Char* text, size_t limit) {                                                     \
    size_t length = 0;                                                                              \
    while (length < limit && text[length] != 0) ++length;                                           \
    return length;                                                                                  \
  }                                                                                                 \
  const Char* chr(const Char* text, int wanted) {                                                   \
    for (; *text != (Char)wanted; ++text) {                                                         \
      if (*text == 0) return NULL;                                                                  \
    }                                                                                               \
    return text;                                                                                    \
  }                                                                                                 \
  const Char* rchr(const Char* text, int wanted) {                                                  \
    for (const Char* last = NULL;; ++text) {                                                        \
      if (*text == (Char)wanted) last = text;                                                       \
      if (*text == 0) return last;                                                                  \
    }                                                                                               \
  }                                                                                                 \
  const Char* mchr(const Char* data, int wanted, size_t size) {                                     \
    for (size_t at = 0; at < size; ++at) {                                                          \
      if (data[at] == (Char)wanted) return data + at;                                               \
    }                                                                                               \
    return NULL;                                                                                    \
  }                                                                                                 \
  int cmp(const Char* a, const Char* b) {                                                           \
    for (; *a == *b; ++a, ++b) {                                                                    \
      if (*a == 0) return 0;                                                                        \
    }                                                                                               \
    return Difference(*a, *b);                                                                      \
  }                                                                                                 \
  int ncmp(const Char* a, const Char* b, size_t limit) {                                            \
    for (size_t at = 0; at < limit; ++at) {                                                         \
      if (a[at] != b[at]) return Difference(a[at], b[at]);                                          \
      if (a[at] == 0) break;                                                                        \
    }                                                                                               \
    return 0;                                                                                       \
  }                                                                                                 \
  int mcmp(const Char* a, const Char* b, size_t size) {                                             \
    for (size_t at = 0; at < size; ++at) {                                                          \
      if (a[at] != b[at]) return Difference(a[at], b[at]);                                          \
    }                                                                                               \
    return 0;                                                                                       \
  }                                                                                                 \
  const Char* cpy(Char* const to, const Char* from) {                                               \
    size_t at = 0;                                                                                  \
    for (; from[at] != 0; ++at) to[at] = from[at];                                                  \
    to[at] = 0;                                                                                     \
    return to;                                                                                      \
  }

INLINE int subtract(int a, int b) { return a - b; }
INLINE int order(int a, int b) { return a < b ? -1 : 1; }
DEFINE_STRING_FUNCTIONS(Byte, subtract, strlen, strnlen, index, rindex, memchr, strcmp, strncmp, bcmp, strcpy)
DEFINE_STRING_FUNCTIONS(int, order, wcslen, wcsnlen, wcschr, wcsrchr, wmemchr, wcscmp, wcsncmp, wmemcmp,
                        wcscpy)

#define DEFINE_COPIES(Char, pcpy, ncpy, pncpy, cat, ncat)                                     \
  INLINE size_t copy_##Char(Char* to, const Char* from, size_t limit) {                       \
    size_t length = 0;                                                                        \
    for (; length < limit && from[length] != 0; ++length) to[length] = from[length];          \
    return length;                                                                            \
  }                                                                                           \
  INLINE size_t copy_padded_##Char(Char* to, const Char* from, size_t size) {                 \
    const size_t length = copy_##Char(to, from, size);                                        \
    for (size_t at = length; at < size; ++at) to[at] = 0;                                     \
    return length;                                                                            \
  }                                                                                           \
  INLINE Char* append_##Char(Char* to, const Char* from, size_t limit) {                      \
    Char* end = to;                                                                           \
    while (*end != 0) ++end;                                                                  \
    end[copy_##Char(end, from, limit)] = 0;                                                   \
    return to;                                                                                \
  }                                                                                           \
  const Char* pcpy(Char* to, const Char* from) {                                              \
    to += copy_##Char(to, from, ~(size_t)0);                                                  \
    *to = 0;                                                                                  \
    return to;                                                                                \
  }                                                                                           \
  const Char* ncpy(Char* to, const Char* from, size_t size) {                                 \
    copy_padded_##Char(to, from, size);                                                       \
    return to;                                                                                \
  }                                                                                           \
  const Char* pncpy(Char* to, const Char* from, size_t size) {                                \
    return to + copy_padded_##Char(to, from, size);                                           \
  }                                                                                           \
  const Char* cat(Char* to, const Char* from) { return append_##Char(to, from, ~(size_t)0); } \
  const Char* ncat(Char* to, const Char* from, size_t limit) { return append_##Char(to, from, limit); }

DEFINE_COPIES(Byte, stpcpy, strncpy, stpncpy, strcat, strncat)
DEFINE_COPIES(int, wcpcpy, wcsncpy, wcpncpy, wcscat, wcsncat)

const Byte* strchrnul(const Byte* text, int wanted) {
  while (*text != (Byte)wanted && *text != 0) ++text;
  return text;
}

const Byte* rawmemchr(const Byte* data, int wanted) {
  while (*data != (Byte)wanted) ++data;
  return data;
}

const Byte* memrchr(const Byte* data, int wanted, size_t size) {
  while (size-- > 0) {
    if (data[size] == (Byte)wanted) return data + size;
  }
  return NULL;
}

// Whole words where they are aligned, as Valgrind's users are used to in the sizes of errors.
typedef size_t __attribute__((may_alias, aligned(1))) Word;

INLINE Byte* fill(Byte* to, int value, size_t size) {
  size_t at = 0;
  for (; at < size && (size_t)(to + at) % sizeof(Word) != 0; ++at) to[at] = (Byte)value;
  for (; size - at >= sizeof(Word); at += sizeof(Word)) *(Word*)(to + at) = (Byte)value * (~(size_t)0 / 0xFF);
  for (; at < size; ++at) to[at] = (Byte)value;
  return to;
}

INLINE Byte* move(Byte* to, const Byte* from, size_t size) {
  if ((size_t)(to - from) < size) {
    while (size-- > 0) to[size] = from[size];
    return to;
  }
  size_t at = 0;
  if (((size_t)to | (size_t)from) % sizeof(Word) == 0) {
    for (; size - at >= sizeof(Word); at += sizeof(Word)) *(Word*)(to + at) = *(const Word*)(from + at);
  }
  for (; at < size; ++at) to[at] = from[at];
  return to;
}

Byte* memset(Byte* to, int value, size_t size) { return fill(to, value, size); }
Byte* memmove(Byte* to, const Byte* from, size_t size) { return move(to, from, size); }
Byte* memcpy(Byte* to, const Byte* from, size_t size) { return move(to, from, size); }
Byte* mempcpy(Byte* to, const Byte* from, size_t size) { return move(to, from, size) + size; }

INLINE size_t fortified(size_t size, size_t room) {
  if (size <= room) return size;
  if (libc_chk_fail != NULL) libc_chk_fail();
  __builtin_trap();
}

Byte* checked_memset(Byte* to, int value, size_t size, size_t room) __asm__("__memset_chk");
Byte* checked_memset(Byte* to, int value, size_t size, size_t room) {
  return fill(to, value, fortified(size, room));
}
Byte* checked_memmove(Byte* to, const Byte* from, size_t size, size_t room) __asm__("__memmove_chk");
Byte* checked_memmove(Byte* to, const Byte* from, size_t size, size_t room) {
  return move(to, from, fortified(size, room));
}
Byte* checked_memcpy(Byte* to, const Byte* from, size_t size, size_t room) __asm__("__memcpy_chk");
Byte* checked_memcpy(Byte* to, const Byte* from, size_t size, size_t room) {
  return move(to, from, fortified(size, room));
}
Byte* checked_mempcpy(Byte* to, const Byte* from, size_t size, size_t room) __asm__("__mempcpy_chk");
Byte* checked_mempcpy(Byte* to, const Byte* from, size_t size, size_t room) {
  return move(to, from, fortified(size, room)) + size;
}

INLINE size_t span(const Byte* text, const Byte* set, int members) {
  for (size_t length = 0;; ++length) {
    if (text[length] == 0) return length;
    const Byte* member = set;
    while (*member != 0 && *member != text[length]) ++member;
    if ((*member != 0) != members) return length;
  }
}

size_t strspn(const Byte* text, const Byte* set) { return span(text, set, 1); }
size_t strcspn(const Byte* text, const Byte* set) { return span(text, set, 0); }

const Byte* strpbrk(const Byte* text, const Byte* set) {
  text += span(text, set, 0);
  return *text != 0 ? text : NULL;
}

const Byte* strstr(const Byte* text, const Byte* word) {
  const Byte first = word[0];
  if (first == 0) return text;
  for (;; ++text) {
    const Byte letter = *text;
    if (letter == 0) return NULL;
    if (letter != first) continue;
    size_t at = 1;
    while (word[at] != 0 && text[at] == word[at]) ++at;
    if (word[at] == 0) return text;
  }
}

// Only 'I' and the bytes above ASCII fold differently from one locale to another.
INLINE int fold(int letter, void* locale) {
  if (letter == 'I' || letter > 0x7F) {
    if (locale != NULL && libc_tolower_l != NULL) return libc_tolower_l(letter, locale);
    if (libc_tolower != NULL) return libc_tolower(letter);
  }
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

INLINE int compare_folded(const Byte* a, const Byte* b, size_t limit, void* locale) {
  for (size_t at = 0; at < limit; ++at) {
    const Byte left = a[at], right = b[at];
    const int difference = left == right ? 0 : fold(left, locale) - fold(right, locale);
    if (difference != 0 || left == 0) return difference;
  }
  return 0;
}

int strcasecmp(const Byte* a, const Byte* b) { return compare_folded(a, b, ~(size_t)0, NULL); }
int strncasecmp(const Byte* a, const Byte* b, size_t limit) { return compare_folded(a, b, limit, NULL); }
int strcasecmp_l(const Byte* a, const Byte* b, void* locale) {
  return compare_folded(a, b, ~(size_t)0, locale);
}
int strncasecmp_l(const Byte* a, const Byte* b, size_t limit, void* locale) {
  return compare_folded(a, b, limit, locale);
}
