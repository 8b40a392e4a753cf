// An error inside an inlined function when the debug info is in a .dwo file; both the inlined frame and its
// caller are named.
// BUILD: gcc -O2 -gsplit-dwarf
// VALGRIND-DIFFERS: it does not read .dwo files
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
