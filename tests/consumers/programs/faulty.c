// One overflow, one use of an uninitialised value and one leak.
#include <stdio.h>
#include <stdlib.h>

int twice(int value) { return 2 * value; }

static void overflow(void) {
  int count = 4;
  volatile int* numbers = malloc(count * sizeof *numbers);
  numbers[count] = 1;
  count = 5;
  free((void*)numbers);
}

static void decide(void) {
  volatile int* fresh = malloc(sizeof *fresh);
  if (*fresh == 42) puts("lucky");
  free((void*)fresh);
}

static void leak(void) {
  void* volatile lost = malloc(24);
  lost = NULL;
}

int main(void) {
  leak();
  overflow();
  decide();
  puts("finished");
  return 0;
}
