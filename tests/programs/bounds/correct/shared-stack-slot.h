// Arrays of different sizes in disjoint blocks and inlined calls share one place in the frame.
#include <stdio.h>
#include <string.h>

NOINLINE static int consume(char *bytes, size_t size) {
    memset(bytes, 1, size);
    int sum = 0;
    for (size_t i = 0; i < size; i++) sum += bytes[i];
    return sum;
}

static inline int brief(void) {
    char small[40];
    return consume(small, sizeof small);
}

static inline int lengthy(void) {
    char large[200];
    return consume(large, sizeof large);
}

NOINLINE static int choose(int kind) {
    if (kind == 0) {
        char one[64];
        return consume(one, sizeof one) + 1;
    }
    if (kind == 1) {
        char other[160];
        return consume(other, sizeof other) + 1;
    }
    return brief() + lengthy();
}

NOINLINE static int shared_stack_slot(void) {
    printf("%d %d %d\n", choose(0), choose(1), choose(2));
    return 0;
}
