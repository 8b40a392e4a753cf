// Each overrun leaves by longjmp, since it may have spoilt its frame.
// BUILD: {gcc,clang} -O0 -fPIC
// VALGRIND-DIFFERS: it misses these
#include <alloca.h>
#include <fcntl.h>
#include <setjmp.h>
#include <wchar.h>

#include "support.h"

static jmp_buf back;
static int* kept;
static const char digits[] = "0123456789012345678901234567890123456789";

static void clear(int* values, int count) {
  for (int i = 0; i < count; i++) values[i] = 0;  // EXPECT: InvalidWrite size=4 says="is 0 bytes after"
}

static void varying_length(void) {
  int row[OPAQUE(5)];
  clear(row, 6);
  longjmp(back, 1);
}

static void allocated(void) {
  char* text = alloca(OPAQUE(10));
  strcpy(text, digits + OPAQUE(30));  // EXPECT: InvalidWrite says="0 bytes after a block of size 10 from alloca"
  longjmp(back, 1);
}

static void formatted(void) {
  char number[4];
  sprintf(number, "%d", OPAQUE(1234));  // EXPECT: InvalidWrite in=sprintf says="5 bytes are written"
  longjmp(back, 1);
}

static void wide(void) {
  wchar_t word[3];
  swprintf(word, 20, L"%d", OPAQUE(123));  // EXPECT: InvalidWrite says="0 bytes after `wchar_t word[3]`"
  longjmp(back, 1);
}

struct record {
  long fields[6];
};

static void assigned(void) {
  long few[5];
  struct record whole = {{1}}, *place = (struct record*)few;
  memcpy(OPAQUE(place), &whole, OPAQUE(sizeof whole));  // EXPECT: InvalidWrite says="few[5]"
  longjmp(back, 1);
}

static void keep_local(void) {
  int value[4] = {1};
  kept = value;
}

static int* give_local(void) {
  int value[4] = {1}, *pointer = value;
  return pointer;
}

static int add(int* pointer) {
  volatile int filler[64] = {0};
  return filler[0] + *pointer;  // EXPECT: InvalidRead size=4 says="in a frame of keep_local, which has returned"
}

static int add_again(int* pointer) {
  volatile int filler[64] = {0};
  return filler[0] + *pointer;  // EXPECT: InvalidRead size=4 says="in a frame of give_local, which has returned"
}

int main(void) {
  void (*const overruns[])(void) = {varying_length, allocated, formatted, wide, assigned};
  for (volatile size_t i = 0; i < sizeof overruns / sizeof *overruns; i++) {
    if (setjmp(back) == 0) overruns[i]();
  }
  keep_local();
  KEEP(add(kept));
  KEEP(add_again(give_local()));
  // A dangling pointer may be compared, printed and written out.
  keep_local();
  CHECK(write(open("/dev/null", O_WRONLY), &kept, sizeof kept) == sizeof kept);
  CHECK(snprintf(NULL, 0, "%p", (void*)kept) > 2 && kept != NULL && kept < (int*)&overruns + 1000);
  return 0;
}
