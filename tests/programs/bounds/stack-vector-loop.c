// A vectorised loop clears more elements than a caller's array has.
// BUILD: gcc {-O2,-O3,-Os}
// BUILD: clang {-O1,-Os}
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>

__attribute__((noipa)) static void ramp(float *values, int count) {
    for (int i = 0; i < count; i++)
        values[i] = i * 0.5f;  // EXPECT: InvalidWrite says="`float window[32]`"
}

int main(void) {
    float window[32], output[64];
    ramp(output, 64);
    ramp(window, 40);
    printf("%g %g\n", window[3], output[63]);
    return 0;
}
