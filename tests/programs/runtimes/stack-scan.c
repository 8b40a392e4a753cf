// A conservative collector reads the stack across frames, and what it marks stays defined. The same kind of loop over one
// array is in error.
// BUILD: {gcc,clang} {-O1,-O2} -fno-tree-vectorize
// VALGRIND-DIFFERS: it reports the scan
#include "support.h"

static char objects[64][16];
static volatile char marks[64];
uintptr_t heap_low, heap_high;

NOINLINE static void mark(uintptr_t word) {
  if (word >= heap_low && word < heap_high) marks[(word - heap_low) / 16] = 1;
}

NOINLINE static void scan(const uintptr_t* word, const uintptr_t* end) {
  for (; word < end; ++word) mark(*word);
}

NOINLINE static void visit_all(const uintptr_t* word, const uintptr_t* end, void (*visit)(uintptr_t)) {
  for (; word < end; ++word) visit(*word);
}

NOINLINE static void count_large(const uintptr_t* word, const uintptr_t* end) {
  for (; word < end; ++word)
    if (*word > heap_low) KEEP(1);  // EXPECT: UninitCondition
}

NOINLINE static void find_seven(const uintptr_t* word, const uintptr_t* end) {
  for (; word < end; ++word)
    if (*word == 7) KEEP(1);  // EXPECT: UninitCondition
}

NOINLINE static void descend(int depth, const uintptr_t* bottom) {
  uintptr_t locals[8];
  const uintptr_t* top = OPAQUE(&locals[0]);
  locals[3] = (uintptr_t)objects[depth];
  if (depth > 0) {
    descend(depth - 1, bottom);
  } else {
    scan(top, bottom);
    visit_all(top, bottom, OPAQUE(&mark));
    count_large(top, OPAQUE(top + 8));
    find_seven(top, bottom);
  }
  KEEP(OPAQUE(top));
}

int main(void) {
  heap_low = (uintptr_t)objects, heap_high = heap_low + sizeof objects;
  descend(3, __builtin_frame_address(0));
  for (int index = 0; index <= 3; ++index) CHECK(marks[index]);
  return 0;
}
