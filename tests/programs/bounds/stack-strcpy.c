// Strcpy's terminator is one byte too many for a local buffer.
// BUILD: {gcc,clang} -O0
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>
#include <string.h>

static void greet(const char *given) {
    char title[16] = "Dr", name[16];
    strcpy(name, given);  // EXPECT: InvalidWrite in=strcpy says="0 bytes after `char name[16]`"
    printf("%c %d\n", name[0], title[1]);
}

int main(void) {
    greet("Wolfeschlegelste");
    return 0;
}
