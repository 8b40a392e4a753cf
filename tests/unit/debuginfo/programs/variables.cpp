// Variables for variables_test.cpp, which knows these lines.
#include <atomic>

struct Point {
  int x, y;
};
struct Shape {
  char tag;
  Point corners[2][3];
  std::atomic<int> users;
};

extern "C" {
Shape outline;
void (*handlers[4])(int);

__attribute__((noinline)) void keep(void* pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

int main(int count, char**) {
  const char* words[3];
  keep(words);
  if (count > 1) {
    Shape inner;
    keep(&inner);
  }
  long row[count];
  keep(row);
  if (count > 2) keep(row);
}
}
