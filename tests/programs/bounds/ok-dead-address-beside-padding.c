// The address of a local that has gone is copied in one vector with padding, and then only compared.
// BUILD: {gcc,clang} -O2
#include <stdint.h>
#include <stdio.h>

#include "support.h"

struct mark {
    char kind;
    uintptr_t depth;
};

NOINLINE void take_mark(struct mark *mark) {
    char here[32];
    __asm__ volatile("" : : "r"(here) : "memory");
    mark->depth = (uintptr_t)here;
    mark->kind = 1;
}

NOINLINE void copy_mark(struct mark *to, const struct mark *from) { *to = *from; }

int main(void) {
    struct mark first, second;
    take_mark(&first);
    copy_mark(&second, &first);
    if (second.depth < (uintptr_t)&first) puts("the stack grows down");
    return 0;
}
