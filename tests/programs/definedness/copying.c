// Undefined data may be copied and computed with. It is reported where it is decided on.
#include "support.h"

struct Record {
  char tag;
  long number;
  short small;
};

NOINLINE static struct Record relay(struct Record record) { return record; }

int main(void) {
  struct Record* first = OPAQUE(malloc(sizeof *first));
  first->tag = 'a';
  first->number = 7;
  struct Record second = relay(*OPAQUE(first));
  KEEP(second.small * 3 + 1);
  DECIDE(second.tag + second.number);
  DECIDE(second.small);  // EXPECT: UninitCondition
  free(first);
  return 0;
}
