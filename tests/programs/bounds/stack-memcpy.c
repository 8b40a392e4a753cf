// Memcpy is given a length from the input, and reads past a local header into the next local.
// BUILD: {gcc,clang} {-O0,-O1,-O2,-O3,-Os}
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>
#include <string.h>

char reply[128];

__attribute__((noinline)) static void fill(char *bytes, int value) { snprintf(bytes, 32, "%031d", value); }

int main(void) {
    char secret[32], header[32];
    fill(secret, 1);
    fill(header, 2);
    volatile size_t claimed = 48;
    memcpy(reply, header, claimed);  // EXPECT: InvalidRead says="0 bytes after `char header[32]`"
    printf("%c\n", reply[30]);
    return 0;
}
