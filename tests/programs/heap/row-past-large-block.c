// A row too many in an image is found, though another image follows; and so is an access far behind the last.
// BUILD: gcc -O1
// VALGRIND-DIFFERS: the next block follows at once
#include "support.h"

static void overrun(int width, int height) {
  volatile float* image = OPAQUE(malloc(sizeof *image * width * height));  // @alloc
  void* next = OPAQUE(calloc(sizeof *image, width * height));
  for (int y = 0; y <= height; y++) image[y * width + width - 1] = 0;  // EXPECT: InvalidWrite size=4 block=@alloc
  free(next);
  free((void*)image);
}

int main(void) {
  volatile char* last = OPAQUE(malloc(200000));
  KEEP(last[1000000]);  // EXPECT: InvalidRead
  overrun(20000, 20);
  free((void*)last);
  return 0;
}
