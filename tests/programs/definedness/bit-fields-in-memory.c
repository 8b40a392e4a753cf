// Masks with constants define some bits of a word and leave the others, in memory and in registers.
// ARGS: --track-origins=yes
#include "support.h"

struct flags {
  unsigned set : 1, cleared : 2, unset : 3, wide : 20;
};
struct padded {
  char tag;
  long value;
};

__attribute__((noinline)) static void prepare(struct flags* flags) {
  flags->set = 1;
  flags->cleared = 0;
}
__attribute__((noinline)) static void copy(struct padded* to, const struct padded* from) { *to = *from; }

int main(void) {
  struct flags* flags = OPAQUE(malloc(sizeof *flags));   // @flags
  struct padded* first = OPAQUE(malloc(sizeof *first));  // @first
  struct padded* second = OPAQUE(calloc(1, sizeof *second));
  for (int round = 0; round < 3; round++) {
    prepare(OPAQUE(flags));
    CHECK(flags->set && flags->cleared == 0);
    first->tag = 1;
    copy(OPAQUE(second), OPAQUE(first));
    CHECK(second->tag == 1);
  }
  if (flags->unset & 2) puts("");  // EXPECT: UninitCondition origin=@flags
  if (second->value) puts("");     // EXPECT: UninitCondition origin=@first
  free(flags);
  free(first);
  free(second);
  return 0;
}
