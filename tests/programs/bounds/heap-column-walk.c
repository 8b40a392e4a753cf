// A walk down a matrix's column takes one row too many, and strides over the gap into the next live block.
// BUILD: gcc {-O0,-O2}
// BUILD: clang {-O0,-O1}
// VALGRIND-DIFFERS: it misses this
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4, COLUMNS = 16 };

__attribute__((noipa)) static long column_sum(const long *matrix, int rows, int column) {
    long sum = 0;
    for (int row = 0; row <= rows; row++)
        sum += matrix[row * COLUMNS + column];  // EXPECT: InvalidRead size=8 says="120 bytes after a block of size 512"
    return sum;
}

int main(void) {
    long *matrices[8];
    for (int i = 0; i < 8; i++) matrices[i] = calloc(ROWS * COLUMNS, sizeof(long));
    printf("%ld\n", column_sum(matrices[3], ROWS, 15));
    for (int i = 0; i < 8; i++) free(matrices[i]);
    return 0;
}
