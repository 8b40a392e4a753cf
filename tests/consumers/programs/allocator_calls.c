// usage: allocator_calls LIBRARY MALLOC FREE NAME:KIND:PARAMETERS...
// Calls each function of an allocator, and checks its result and, under Memcheck, the state of its block.
// The kinds: Allocates, Zero-allocates, Frees, tells the Usable size, tells a Good size, answers Yes.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/memcheck.h>

enum { kOld = 40, kCount = 5, kSize = 120, kAlignment = 64, kOffset = 24 };
typedef uintptr_t Function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static void* library;
static const char* name;
static int failures;

#define EXPECT(condition) ((condition) || (failures++, printf("%s: %s is false\n", name, #condition)))

static Function* find(const char* symbol) { return (Function*)dlsym(library, symbol); }

// True outside Memcheck.
static int is_addressable(const char* byte, int expected) {
  char bits;
  const int answer = VALGRIND_GET_VBITS(byte, &bits, 1);
  return answer == 0 || (answer == 1) == expected;
}

static void call(Function* allocate, Function* release, char kind, const char* parameters) {
  char *old = NULL, *block = NULL;
  uintptr_t arguments[6] = {0}, *next = arguments;
  for (const char* letter = parameters; *letter != '\0'; letter++, next++) {
    if (*letter == 'p') *next = (uintptr_t)(old = memset((char*)allocate(kOld, 0, 0, 0, 0, 0), 7, kOld));
    if (*letter == 'n') *next = kCount;
    if (*letter == 's') *next = kind == 'F' ? kOld : strchr(parameters, 'n') ? kSize / kCount : kSize;
    if (*letter == 'a') *next = kind == 'F' ? 8 : kAlignment;
    if (*letter == 'o') *next = kOffset;
    if (*letter == 'r') *next = (uintptr_t)&block;
    if (*letter == 'h') *next = find("mi_heap_get_backing")(0, 0, 0, 0, 0, 0);
  }
  const uintptr_t result =
      find(name)(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
  if (kind == 'U') EXPECT(result >= kOld && is_addressable(old + result - 1, 1));
  if (kind == 'G') EXPECT(result >= kSize);
  if (kind == 'Y') EXPECT((result & 0xFF) == 1);
  if (kind == 'F') EXPECT(is_addressable(old, 0));
  if (kind != 'A' && kind != 'Z') {
    if (kind != 'F') release((uintptr_t)old, 0, 0, 0, 0, 0);
    return;
  }
  if (strchr(parameters, 'r') == NULL) block = (char*)result;
  const size_t size = strstr(name, "pvalloc") ? 4096 : kSize;
  EXPECT(is_addressable(block + size - 1, 1) && is_addressable(block + size, 0));
  // mimalloc itself keeps the misalignment of a block that it reallocates.
  if (strchr(parameters, 'a') && (old == NULL || RUNNING_ON_VALGRIND))
    EXPECT(((uintptr_t)block + (strchr(parameters, 'o') ? kOffset : 0)) % kAlignment == 0);
  if (old != NULL) EXPECT(block[0] == 7 && block[kOld - 1] == 7 && is_addressable(old, 0));
  if (kind == 'Z') EXPECT(block[kSize - 1] == 0);
  release((uintptr_t)block, 0, 0, 0, 0, 0);
}

int main(int count, char** words) {
  library = dlopen(words[1], RTLD_NOW);
  for (int index = 4; index < count; index++) {
    name = strtok(words[index], ":");
    const char* kind = strtok(NULL, ":");
    call(find(words[2]), find(words[3]), *kind, strtok(NULL, ":"));
  }
  printf("%d failures\n", failures);
  return 0;
}
