// Thousands of addresses of frames that have gone are only compared. That excuses no other frame's address.
// BUILD: {gcc,clang} -O0
// VALGRIND-DIFFERS: it misses this
#include <stdint.h>

#include "support.h"

enum { kMarks = 10000 };
static uintptr_t marks[kMarks];
static long *kept;

NOINLINE void mark(uintptr_t *to) {
    char here[32];
    *to = (uintptr_t)here;
}

NOINLINE void mark_deeper(uintptr_t *to) { mark(to); }

NOINLINE void keep(void) {
    long values[16] = {0};
    kept = &values[8];
}

NOINLINE long use(void) {
    volatile long other[64] = {0};
    return *kept + other[1];  // EXPECT: InvalidRead size=8 says="values[16]" says="which has returned"
}

int main(void) {
    for (int index = 0; index < kMarks; index++) (index % 2 ? mark : mark_deeper)(&marks[index]);
    keep();
    for (int index = 0; index < kMarks; index++) CHECK(marks[index] < (uintptr_t)&index);
    KEEP(use());
    return 0;
}
