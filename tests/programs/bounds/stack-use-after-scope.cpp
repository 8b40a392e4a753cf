// A pointer to a block's local is read after the block, while the function still runs.
// BUILD: {gcc,clang} -O0
// VALGRIND-DIFFERS: it misses this
#include <cstdio>

int main(int argc, char **) {
    const int standard[2] = {80, 24};
    const int *size = standard;
    if (argc < 5) {
        int narrow[2] = {40, 12};
        size = narrow;
    }
    int columns = size[0];  // EXPECT: InvalidRead size=4 says="whose block has ended"
    std::puts(columns ? "finished" : "odd");
}
