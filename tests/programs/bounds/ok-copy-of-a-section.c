// A checkpoint copies all the zeroed globals at once, between the linker's labels.
// BUILD: {gcc,clang} -O2
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char __bss_start[], _end[];
long counters[16];
char *volatile saved;

int main(void) {
    const size_t size = _end - __bss_start;
    counters[3] = 7;
    saved = malloc(size);
    memcpy(saved, __bss_start, size);
    printf("%d\n", saved[(char *)&counters[3] - __bss_start]);
    free(saved);
    return 0;
}
