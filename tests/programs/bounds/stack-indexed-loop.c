// An optimised loop of unknown length runs one element past a local array into its neighbour.
// BUILD: {gcc,clang} {-O1,-O2,-Os}
// BUILD: clang -O3
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>

__attribute__((noinline)) static void show(const long *values) { printf("%ld\n", values[0]); }

int main(void) {
    long steps[8], limits[64] = {100};
    volatile long start = 12;
    int count = 0;
    for (long n = start; count == 0 || n != 1; count++) {
        steps[count] = n;  // EXPECT: InvalidWrite size=8 says="steps[8]"
        n = n % 2 ? 3 * n + 1 : n / 2;
    }
    show(steps);
    show(limits);
    return 0;
}
