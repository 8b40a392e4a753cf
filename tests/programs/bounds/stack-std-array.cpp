// Operator[] returns a reference past a local std::array, which its caller then writes.
// BUILD: {gcc,clang} -O0
// VALGRIND-DIFFERS: it misses this
#include <array>
#include <cstdio>

int main() {
    std::array<double, 4> weights{}, scores{};
    for (size_t i = 1; i <= scores.size(); i++)
        scores[i] = 0.25 * i;  // EXPECT: InvalidWrite size=8 says="scores`"
    std::printf("%g %g\n", scores[1], weights[3]);
}
