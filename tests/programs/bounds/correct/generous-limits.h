// A limit that is larger than the buffer is no overrun while the bytes that are really touched fit.
#include <stdio.h>
#include <string.h>

NOINLINE static int generous_limits(void) {
    char name[8] = "abc", joined[16] = "x", number[8];
    volatile size_t generous = 4096;
    size_t length = strnlen(name, generous);
    int order = strncmp(name, "abd", generous);
    const char *found = memchr(name, 'b', generous);
    strncat(joined, name, generous);
    char unterminated[4] = {'w', 'x', 'y', 'z'};
    sprintf(number, "%.4s", unterminated);
    printf("%zu %d %c %s %s\n", length, order < 0, *found, joined, number);
    return 0;
}
