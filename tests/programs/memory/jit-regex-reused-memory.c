// PCRE2's JIT compiles one pattern after another into the same memory; each must match as its interpreter does.
// BUILD: gcc -O1 -lpcre2-8
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>
#include <string.h>

static const char *atoms[] = {"a", "b", "(a)", "(b|c)", "a*", "b+", "c?", ".", "\\w", "(?=a)", "[ab]", "^", "$", "\\b"};
static unsigned state = 1;
static unsigned pick(unsigned n) { state = state * 1103515245 + 12345; return (state >> 16) % n; }

static long match(pcre2_code *code, const char *text, unsigned options) {
    pcre2_match_data *data = pcre2_match_data_create(8, NULL);
    int found = pcre2_match(code, (PCRE2_SPTR)text, strlen(text), 0, options, data, NULL);
    PCRE2_SIZE *span = pcre2_get_ovector_pointer(data);
    long result = found < 0 ? -1 : (long)(span[0] * 100 + span[1]);
    pcre2_match_data_free(data);
    return result;
}

int main(void) {
    int wrong = 0;
    for (int round = 0; round < 1500; round++) {
        char pattern[64] = "";
        for (unsigned n = 1 + pick(3); n--;) strcat(pattern, atoms[pick(sizeof atoms / sizeof *atoms)]);
        int error;
        PCRE2_SIZE where;
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, pick(2) ? PCRE2_UTF : 0, &error, &where, NULL);
        if (!code) continue;
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
        static const char text[64] = "ccab abbc cab";
        wrong += match(code, text, 0) != match(code, text, PCRE2_NO_JIT);
        pcre2_code_free(code);
    }
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
