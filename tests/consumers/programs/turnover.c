#include <stdlib.h>

__attribute__((noinline)) static void release(void* block) { free(block); }

int main(void) {
  void* volatile first = malloc(100);
  void* volatile second = malloc(20);
  release(first);
  second = realloc(second, 50);
  second = realloc(second, 30);
}
