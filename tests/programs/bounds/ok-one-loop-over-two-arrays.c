// Where the arrays are neighbours, both arms of the choice compute the same address.
// BUILD: {gcc,clang} {-O0,-O2,-Os} {-fno-stack-protector,-fstack-protector-strong}
#include "support.h"

int first[8] = {1}, second[8] = {2};

NOINLINE static void through_a_pointer(void) {
  for (int i = 0; i < 16; i++) {
    int* element = i < 8 ? &first[i] : &second[i - 8];
    OPAQUE(0);
    OPAQUE(1);
    OPAQUE(2);
    OPAQUE(3);
    OPAQUE(4);
    KEEP(*element);
  }
}

NOINLINE static void in_two_statements(int factor) {
  int low[8], high[8], count = 15 + factor;
  for (int i = 0; i < count; i++) {
    if (i < 8) low[i] = i * factor;
    else high[i - 8] = i * factor;
  }
  printf("%d %d\n", low[factor], high[factor]);
  for (int i = 0; i < count; i++) KEEP(i < 8 ? low[i] : high[i - 8]);
}

int main(void) {
  through_a_pointer();
  in_two_statements(OPAQUE(1));
  return 0;
}
