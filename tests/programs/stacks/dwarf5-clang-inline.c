// An error inside an inlined function in clang's default DWARF 5; both the inlined frame and its caller are
// named.
// BUILD: clang -O2 -gdwarf-5
#include <stdlib.h>

static inline int element_at(const volatile int* v, int i) {
  return v[i];  // EXPECT: InvalidRead size=4 in=element_at via=@caller
}

int main(int argc, char** argv) {
  (void)argv;
  int* volatile v = calloc(4, sizeof(int));
  volatile int got = element_at(v, argc + 3);  // @caller
  (void)got;
  free(v);
  return 0;
}
