// Unwinding runs destructors, and leaves later stacks right.
#include <stdexcept>

#include "support.h"

struct Guard {
  ~Guard() { delete[] buffer; }
  char* buffer = new char[10];
};

NOINLINE static void descend(int depth) {
  Guard guard;
  KEEP(guard.buffer);
  if (depth == 0) throw std::runtime_error("bottom");
  descend(depth - 1);
}

NOINLINE static void afterwards() {
  volatile char* p = OPAQUE(new char[2]);  // @alloc
  p[2] = 1;  // EXPECT: InvalidWrite via=@call block=@alloc,@call
  delete[] p;
}

int main() {
  int caught = 0;
  for (int i = 0; i < 50; i++) {
    try {
      descend(8);
    } catch (const std::exception& error) {
      caught += strcmp(error.what(), "bottom") == 0;
    }
  }
  CHECK(caught == 50);
  afterwards();  // @call
  return 0;
}
