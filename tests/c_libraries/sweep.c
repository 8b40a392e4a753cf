// Calls every string function of the C library correctly, on texts of many lengths and alignments that lie
// between bytes which must not count. The runner takes the names that are known from this program's calls.
//     sweep [overrun]

#define _GNU_SOURCE
#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

#ifdef __GLIBC__
#define GLIBC_SINCE(minor) __GLIBC_PREREQ(2, minor)
void* __memcpy_chk(void*, const void*, size_t, size_t);
void* __memmove_chk(void*, const void*, size_t, size_t);
void* __mempcpy_chk(void*, const void*, size_t, size_t);
void* __memset_chk(void*, int, size_t, size_t);
wchar_t* __wmemset_chk(wchar_t*, wchar_t, size_t, size_t);
int __memcmpeq(const void*, const void*, size_t);
#else
#define GLIBC_SINCE(minor) 0
#endif

// The host's unwinder, which a static program contains, asks for this. Nothing is thrown here.
#if defined __GLIBC__ && !GLIBC_SINCE(35)
int _dl_find_object(void* address, void* result) { return -1; }
#endif

// Each result decides a branch, so it must be defined as well as right.
#define CHECK(condition) \
  ((condition) ? (void)0 \
               : (printf("line %d: %s is false for length %zu\n", __LINE__, #condition, n), exit(1)))

enum { kLongest = 4200, kSlack = 300, kBeyond = 77 };
enum Place { kTightBlock, kLooseBlock, kStack, kPlaces };

static locale_t c_locale;

// `text` and `same` get n letters and a terminator. `copy` has room for as much, and `twice` for two texts.
static void sweep_bytes(char* text, char* same, char* copy, char* twice, size_t n) {
  for (size_t at = 0; at < n; ++at) text[at] = same[at] = (char)(at + 1 == n ? 'z' : 'a' + at % 7);
  text[n] = same[n] = 0;
  char* const end = text + n;
  char* const last = n != 0 ? end - 1 : NULL;
  const size_t before = n != 0 ? n - 1 : 0;

  CHECK(strlen(text) == n && strnlen(text, n + kBeyond) == n && strnlen(text, n / 2) == n / 2);
  CHECK(strchr(text, 'z') == last && !strchr(text, '!') && strchr(text, 0) == end &&
        index(text, 'z') == last);
  CHECK(strrchr(text, 'z') == last && !strrchr(text, '!') && rindex(text, 0) == end);
  CHECK(strchrnul(text, '!') == end && memchr(text, 0, n + kBeyond) == end && !memchr(text, '!', n + 1));
  CHECK(memrchr(text, 'z', n + 1) == last && !memrchr(text, '!', n + 1));
  CHECK(strspn(text, "abcdefg") == before && strcspn(text, "!?") == n && strpbrk(text, "!z") == last);
  CHECK(strspn(text, same) == n && strcspn("!", text) == 1 && !strpbrk("!", text));
  CHECK(strstr(text, same) == text && !strstr(text, "a!") && !strstr(text, "abcd!") &&
        strstr(text, "z") == last);
  CHECK((n == 0 || strcasestr(text, same) == text) && !strcasestr(text, "A!"));
  CHECK(memmem(text, n + 1, same, n + 1) == text && !memmem(text, n + 1, "a!", 2));
  CHECK(!strcmp(text, same) && !strncmp(text, same, n + kBeyond) && !strverscmp(text, same) &&
        !strcoll(text, same));
  CHECK(!memcmp(text, same, n + 1) && !bcmp(text, same, n + 1));
  CHECK(!strcasecmp(text, same) && !strncasecmp(text, same, n + kBeyond));
  CHECK(!strcasecmp_l(text, same, c_locale) && !strncasecmp_l(text, same, n + kBeyond, c_locale));

  // The first copies go to memory that is still undefined.
  CHECK(stpcpy(copy, text) == copy + n && strcpy(twice, text) == twice && strcat(twice, text) == twice);
  CHECK(strlen(twice) == 2 * n && strcmp(twice, text) >= (n != 0) &&
        strncmp(text, twice, n + 1) <= -(n != 0));
  CHECK(strncpy(twice, text, 2 * n + 1) == twice && !twice[2 * n] && !strcmp(twice, text));
  CHECK(strncat(twice, text, n + kBeyond) == twice && !strcmp(twice + n, text));
  CHECK(stpncpy(twice, text, 2 * n + 1) == twice + n && strncat(twice, text, n / 2) &&
        strlen(twice) == n + n / 2);
  CHECK(memset(copy, '-', n + 1) == copy && copy[n] == '-' && memcpy(copy, text, n + 1) == copy && !copy[n]);
  CHECK(mempcpy(twice, text, n + 1) == twice + n + 1 && memmove(twice + n, twice, n + 1) &&
        !strcmp(twice + n, text));
  CHECK(memccpy(copy, text, 0, n + kBeyond) == copy + n + 1 && strxfrm(copy, text, n + 1) == n);
  CHECK(strtok(copy, "!?") == (n != 0 ? copy : NULL) && strsep(&(char*){copy}, "!?") == copy);
  bzero(copy, n + 1);
  bcopy(text, copy, n + 1);
  explicit_bzero(twice, 2 * n + 1);
  CHECK(snprintf(twice, 2 * n + 1, "%s%.*s", text, (int)n + kBeyond, copy) == 2 * (int)n);
  char* const duplicates[] = {strdup(text), strndup(text, n + kBeyond)};
  CHECK(!strcmp(duplicates[0], duplicates[1]));
  free(duplicates[0]);
  free(duplicates[1]);
#ifdef __GLIBC__
  CHECK(rawmemchr(text, 0) == end && __memset_chk(copy, 0, n + 1, n + 1) == copy);
  CHECK(__memcpy_chk(copy, text, n + 1, n + 1) == copy && __memmove_chk(copy, text, n + 1, n + 1) == copy);
  CHECK(__mempcpy_chk(copy, text, n + 1, n + 1) == copy + n + 1);
#endif
#if GLIBC_SINCE(35)
  CHECK(!__memcmpeq(text, same, n + 1));
#endif
#if GLIBC_SINCE(38) || !defined __GLIBC__
  CHECK(strlcpy(twice, text, n + kBeyond) == n && strlcat(twice, text, 2 * n + 1) == 2 * n);
#endif
}

static void sweep_wide(wchar_t* text, wchar_t* same, wchar_t* copy, wchar_t* twice, size_t n) {
  for (size_t at = 0; at < n; ++at) text[at] = same[at] = (wchar_t)(at + 1 == n ? 'z' : 'a' + at % 7);
  text[n] = same[n] = 0;
  wchar_t* const last = n != 0 ? text + n - 1 : NULL;

  CHECK(wcslen(text) == n && wcsnlen(text, n + kBeyond) == n && wcsnlen(text, n / 2) == n / 2);
  CHECK(wcschr(text, 'z') == last && !wcschr(text, '!') && wcsrchr(text, 'z') == last && !wcsrchr(text, '!'));
  CHECK(wmemchr(text, 0, n + 1) == text + n && !wmemchr(text, '!', n + 1));
  CHECK(wcsspn(text, L"abcdefgz") == n && wcscspn(text, L"!?") == n && wcspbrk(text, L"!z") == last);
  CHECK(wcsstr(text, same) == text && !wcscasecmp(text, same) && !wcscoll(text, same));
  CHECK(!wcscmp(text, same) && !wcsncmp(text, same, n + kBeyond) && !wmemcmp(text, same, n + 1));
  CHECK(wcpcpy(copy, text) == copy + n && wcscpy(twice, text) == twice && wcscat(twice, text) == twice);
  CHECK(wcslen(twice) == 2 * n && wcscmp(twice, text) >= (n != 0));
  CHECK(wcsncpy(twice, text, 2 * n + 1) == twice && !twice[2 * n] && !wcscmp(twice, text));
  CHECK(wcsncat(twice, text, n + kBeyond) == twice && !wcscmp(twice + n, text));
  CHECK(wcpncpy(twice, text, 2 * n + 1) == twice + n && wcsncat(twice, text, n / 2) &&
        wcslen(twice) == n + n / 2);
  CHECK(wmemset(copy, '-', n + 1) == copy && copy[n] == '-' && wmemcpy(copy, text, n + 1) == copy &&
        !copy[n]);
  CHECK(wmemmove(twice, text, n + 1) == twice && !wcscmp(twice, copy));
#ifdef __GLIBC__
  CHECK(__wmemset_chk(copy, 0, n + 1, n + 1) == copy && wmempcpy(copy, text, n + 1) == copy + n + 1);
#endif
#if GLIBC_SINCE(38)
  CHECK(wcslcpy(twice, text, n + kBeyond) == n && wcslcat(twice, text, 2 * n + 1) == 2 * n);
#endif
}

// The buffers start at different offsets, after undefined bytes.
__attribute__((noinline)) static void sweep(enum Place place, size_t element, size_t n, size_t offset) {
  void* blocks[4] = {NULL};
  void* buffers[4];
  for (size_t index = 0; index < 4; ++index) {
    const size_t start = (offset * (index + 1) + index * n) % (64 / element) * element;
    const size_t size = start + ((index == 3 ? 2 * n : n) + 1) * element;
    char* room = place == kStack ? __builtin_alloca(size + kSlack)
                                 : (blocks[index] = malloc(size + (place == kLooseBlock ? kSlack : 0)));
    buffers[index] = room + start;
  }
  element == 1 ? sweep_bytes(buffers[0], buffers[1], buffers[2], buffers[3], n)
               : sweep_wide(buffers[0], buffers[1], buffers[2], buffers[3], n);
  for (size_t index = 0; index < 4; ++index) free(blocks[index]);
}

#ifdef DYNAMIC
// The dynamic linker has string functions of its own.
static void sweep_names(size_t n) {
  char* name = calloc(n + 2, 1);
  memset(name, 'x', n + 1);
  CHECK(!dlopen(name, RTLD_NOW) && strstr(dlerror(), name) && !dlsym(RTLD_DEFAULT, name));
  free(name);
}
#endif

int main(int count, char** arguments) {
  if (count == 2 && !strcmp(arguments[1], "overrun")) {
    wchar_t* volatile text = calloc(3, sizeof *text);
    wcscat(text, L"abc");
    return 0;
  }
  c_locale = newlocale(LC_ALL_MASK, "C", NULL);
  // Every length up to two of the widest vectors, and then those about a multiple of 64.
  for (size_t n = 0; n <= kLongest; n += n <= 128 || n % 64 != 1 ? 1 : n < 320 ? 62 : 4095 - 321) {
    for (enum Place place = 0; place < kPlaces; ++place) {
      for (size_t turn = 0; turn < (n < 1000 ? 4 : 1); ++turn) {
        sweep(place, 1, n, n + 17 * turn + place);
        sweep(place, sizeof(wchar_t), n, n + 5 * turn + place);
      }
    }
#ifdef DYNAMIC
    if (n < 70) sweep_names(n);
#endif
  }
  freelocale(c_locale);
  puts("finished");
  return 0;
}
