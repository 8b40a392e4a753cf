// PCRE2's JIT against its interpreter, on subjects that fill their heap blocks and on some that do not.

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "planted.h"

static int callout(pcre2_callout_block* block, void* data) {
  printf("%d\n", planted_bugs());
  return 0;
}

static pcre2_code* compile(const char* pattern) {
  int error = 0;
  size_t offset = 0;
  pcre2_code* code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
  if (code == NULL || pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) != 0) abort();
  return code;
}

static long match(const pcre2_code* code, const char* subject, size_t length, unsigned options,
                  pcre2_match_context* context) {
  pcre2_match_data* data = pcre2_match_data_create_from_pattern(code, NULL);
  const int result = pcre2_match(code, (PCRE2_SPTR)subject, length, 0, options, data, context);
  const size_t* found = pcre2_get_ovector_pointer(data);
  const long place = result < 0 ? result : (long)(found[0] * 1000 + found[1]);
  pcre2_match_data_free(data);
  return place;
}

int main(void) {
  // Each way of skipping ahead: one character, either case, a pair, a class, a required last character.
  static const char* const patterns[] = {"q",         "(?i)q",      "needle",    "(?i)ne+dle",
                                         "[xz]y",     "\\d+\\.\\d", "\\w+@\\w+", "(?m)^e$",
                                         "(*UTF)e.l", "(a|ed)+l?e", "e.{3}l",    "[a-e]+q"};
  static const char text[] = "a haystack, 3.5 bales, and in it\ne\nxy a NeEdle or a needle for me@home: deq";
  long sum = 0;
  for (size_t index = 0; index < sizeof patterns / sizeof *patterns; ++index) {
    pcre2_code* code = compile(patterns[index]);
    for (size_t length = 0; length < sizeof text; ++length) {
      const size_t before = length % 3 == 1 ? length % 23 : 0, after = length % 3 == 2 ? 40 : 0;
      char* block = malloc(before + length + after + (length == 0));
      memcpy(block + before, text, length);
      const long found = match(code, block + before, length, 0, NULL);
      if (found != match(code, block + before, length, PCRE2_NO_JIT, NULL)) abort();
      sum += found;
      free(block);
    }
    pcre2_code_free(code);
  }
  printf("%ld\n", sum);

  pcre2_match_context* context = pcre2_match_context_create(NULL);
  pcre2_set_callout(context, callout, NULL);
  pcre2_code* code = compile("needle(?C1)");
  printf("%ld\n", match(code, text, strlen(text), 0, context));
  pcre2_code_free(code);
  pcre2_match_context_free(context);
  return 0;
}
