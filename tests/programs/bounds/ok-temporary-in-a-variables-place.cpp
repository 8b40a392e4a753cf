// A variable that is not yet in use shares its place with a larger temporary, on a line that names it.
// BUILD: {gcc,clang} -O2
#include <cstdio>
#include <cstring>

#include "support.h"

volatile int length = 200;

struct Large {
    NOINLINE Large(int fill) { std::memset(bytes, fill, length); }
    char bytes[200];
};

NOINLINE int first_of(const Large& large) { return large.bytes[0]; }

NOINLINE void in_an_earlier_statement() {
    char text[8];
    int value = first_of(Large(1)); std::snprintf(text, sizeof text, "%d", value);
    std::puts(text);
}

NOINLINE void in_a_condition() {
    char text[8];
    if (first_of(2) == 2) std::snprintf(text, sizeof text, "%d", length);
    std::puts(text);
}

static inline void describe(char* out) {
    const int value = first_of(3);
    std::snprintf(out, 8, "%d", value);
}

NOINLINE void in_an_inlined_callee() {
    char text[8];
    describe(text);
    std::puts(text);
}

#define LOG(tag, text) do { if (first_of(tag)) std::snprintf(text, sizeof text, "%d", length); } while (0)
#define FIRST first_of(5)

NOINLINE void in_a_macro() {
    char text[8];
    LOG(4, text);
    std::puts(text);
}

NOINLINE void in_a_macro_without_arguments() {
    char text[8];
    if (FIRST > 0) std::snprintf(text, sizeof text, "%d", length);
    std::puts(text);
}

struct Factor {};
NOINLINE Large operator*(Factor, Factor) { return 6; }
NOINLINE int operator!(const Large& large) { return large.bytes[0]; }

NOINLINE void in_an_operator(Factor factor) {
    char text[8];
    std::snprintf(text, sizeof text, "%d", !(factor * factor));
    std::puts(text);
}

int main() {
    in_a_macro();
    in_a_macro_without_arguments();
    in_an_operator({});
    in_an_earlier_statement();
    in_a_condition();
    in_an_inlined_callee();
}
