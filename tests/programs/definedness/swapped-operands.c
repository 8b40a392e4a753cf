// Correct C, `wanted && value == 0`: the compiler tests the unset value first and the false guard second.
// BUILD: {gcc,clang} {-Os,-O2}
#include <stdio.h>
#include <stdlib.h>

volatile int zeros, last;

__attribute__((noinline)) void found_zero(void) { zeros++; }

__attribute__((noinline)) void scan(unsigned flags, const long *values, int count) {
    for (int i = 0; i < count; i++) {
        long value = values[i];
        if ((flags & 4096) && value == 0) found_zero();
        else last = i;
    }
}

int main(int argc, char **argv) {
    (void)argv;
    long *values = malloc(4 * sizeof *values); // filled only by callers that set the flag
    scan(argc, values, argc + 2);
    free(values);
    puts("finished");
    return 0;
}
