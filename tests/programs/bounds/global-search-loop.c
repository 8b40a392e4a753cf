// An optimised search relies on a terminator that a global table lacks, and reads on into the next global.
// BUILD: {gcc,clang} {-O0,-O1,-O2,-O3,-Os}
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>

int ports[4] = {22, 80, 443, 8080};
int timeouts[4] = {30, 0, 60, 90};

__attribute__((noinline)) int count_entries(const int *table) {
    int count = 0;
    while (table[count])  // EXPECT: InvalidRead size=4 says="`int ports[4]`"
        count++;
    return count;
}

int main(void) {
    puts(count_entries(ports) > count_entries(timeouts) ? "finished" : "odd");
    return 0;
}
