// A function that has little code besides the rounding of alloca's size.
// BUILD: gcc -O0
// VALGRIND-DIFFERS: it misses this
#include <alloca.h>

static void fill(int* numbers, int count) {
  for (int i = 0; i < count; i++) numbers[i] = i;  // EXPECT: InvalidWrite says="0 bytes after a block of size 32"
}

int main(void) {
  int* numbers = alloca(32);
  fill(numbers, 9);
  return 0;
}
