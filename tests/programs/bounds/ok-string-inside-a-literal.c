// The linker stores a named string as the tail of a literal, which is then walked from its end.
// BUILD: clang -O2
// BUILD: gcc -O2 -fmerge-all-constants
#include <stdio.h>
#include <string.h>

static const char suffix[] = "bar.txt";
const char *volatile path = "some/long/foobar.txt";
volatile int steps;

int main(void) {
    const char *start = path, *next = start + strlen(start);
    while (*--next != '/') steps++;
    printf("%s %c\n", next, suffix[steps & 3]);
    return 0;
}
