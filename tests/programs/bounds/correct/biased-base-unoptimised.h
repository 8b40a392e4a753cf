// Even without optimisation clang folds a constant part of an index into the displacement, which then names a neighbour.
#include <stdio.h>

NOINLINE static int biased_base_unoptimised(void) {
    int upper[8] = {1}, middle[8] = {2}, lower[8] = {3};
    long sum = 0;
    for (long i = 4; i < 12; i++) sum += middle[i + -4];
    for (long i = -8; i < 0; i++) sum += middle[i + 8];
    printf("%ld %d %d\n", sum, upper[0], lower[0]);
    return 0;
}
