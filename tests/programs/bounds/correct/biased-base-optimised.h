// The compiler folds "index - constant" into the address, so instructions name a place inside another array.
#include <stdio.h>

long before[64] = {1}, by_digit[10] = {2}, after[64] = {3};

NOINLINE static void fill(long *values, int count) {
    for (int i = 0; i < count; i++) values[i] = i;
}

NOINLINE long tally(long digit) { return ++by_digit[digit - '0']; }

NOINLINE long pick(long year) {
    long upper[16], recent[16], lower[16];
    fill(upper, 16), fill(recent, 16), fill(lower, 16);
    return recent[year - 10] + upper[year & 3] + lower[year & 7];
}

NOINLINE static int biased_base_optimised(void) {
    long sum = 0;
    for (volatile long i = 0; i < 10; i++) sum += tally('0' + i) + pick(10 + i);
    printf("%ld %ld\n", sum, before[0] + after[0]);
    return 0;
}
