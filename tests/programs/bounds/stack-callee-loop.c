// A callee is told the size in bytes for the number of elements, and reads on through its caller's frame.
// BUILD: {gcc,clang} -O0
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>

static int sum(const int *values, size_t count) {
    int total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];  // EXPECT: InvalidRead size=4 says="0 bytes after `int recent[4]`, declared at"
    return total;
}

int main(void) {
    int history[32] = {0};
    int recent[4] = {1, 2, 3, 4};
    printf("%d %d\n", sum(recent, sizeof recent), history[0]);
    return 0;
}
