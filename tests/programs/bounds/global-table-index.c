// A signed char indexes a constant table, and a letter outside ASCII reads the table before it.
// BUILD: {gcc,clang} -O0
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>

static const unsigned char widths[256] = {1, 1, 2};
static const unsigned char classes[256] = {['a'] = 1, ['e'] = 1};

int main(void) {
    const signed char *text = (const signed char *)"a\xe9";
    int vowels = 0;
    for (; *text; text++)
        vowels += classes[*text];  // EXPECT: InvalidRead size=1 says="23 bytes before `const unsigned char classes[256]`"
    printf("%d %d\n", vowels, widths[vowels]);
    return 0;
}
