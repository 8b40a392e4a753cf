// A cursor that points into a frame that has gone is moved to a copy of its buffer, which lies where the old one did.
// BUILD: {gcc,clang} {-O0,-O2}
#include <stdint.h>
#include <string.h>

#include "support.h"

struct reader {
    uintptr_t start, cursor;
};

NOINLINE void begin(struct reader *reader) {
    char text[256] = "one two";
    __asm__ volatile("" : : "r"(text) : "memory");
    reader->start = (uintptr_t)text;
    reader->cursor = (uintptr_t)(text + 4);
}

NOINLINE char read_at_cursor(const struct reader *reader) { return *(const char *)reader->cursor; }

NOINLINE char resume(struct reader *reader) {
    char copy[200] = "one two";
    reader->cursor += (uintptr_t)copy - reader->start;
    return read_at_cursor(reader);
}

int main(void) {
    struct reader reader;
    begin(&reader);
    CHECK(resume(&reader) == 't');
    return 0;
}
