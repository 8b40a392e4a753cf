// An end pointer equals the next array's address; it is passed, stored, compared and read backwards from.
#include <stdio.h>

int first[8] = {1, 2, 3, 4, 5, 6, 7, 8}, second[8] = {9}, third[8] = {10};
int *const ends[] = {first + 8, second + 8, third + 8};

NOINLINE static int sum_backwards(const int *end, int count) {
    int sum = 0;
    while (count--) sum = sum * 2 + *--end;
    return sum;
}

NOINLINE static char *digits(char *end, unsigned value) {
    *--end = 0;
    do *--end = '0' + value % 10;
    while (value /= 10);
    return end;
}

NOINLINE static int one_past_the_end(void) {
    char low[16], high[16];
    for (int i = 0; i < 3; i++) printf("%d\n", sum_backwards(ends[i], 8));
    printf("%s %s\n", digits(low + sizeof low, 1234), digits(high + sizeof high, 98765));
    return 0;
}
