// One bad index, with no loop, reads a neighbouring local; the instruction names the array's place in the frame.
// BUILD: {gcc,clang} -O0
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>

static int days_in(int month) {
    int leap_days[12] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int plain = days[month];  // EXPECT: InvalidRead size=4 says="0 bytes after `int days[12]`"
    return plain + leap_days[0];
}

int main(void) {
    volatile int december = 12;
    puts(days_in(december) ? "finished" : "odd");
    return 0;
}
