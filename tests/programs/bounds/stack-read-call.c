// The kernel writes past a local buffer, because read is asked for more than fits.
// BUILD: {gcc,clang} {-O0,-O2}
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>
#include <unistd.h>

int main(void) {
    int ends[2];
    char body[64] = {0}, magic[16];
    if (pipe(ends) != 0 || write(ends[1], "a record of 24 letters..", 24) != 24) return 1;
    ssize_t got = read(ends[0], magic, 24);  // EXPECT: InvalidBuffer param=read(buf) says="0 bytes after `char magic[16]`"
    printf("%zd %c %d\n", got, magic[0], body[63]);
    return 0;
}
