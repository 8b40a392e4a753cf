// Objects pass between a program and a library that has a copy of the C++ library to itself.
#include <cstdio>

int* exchange(int* old);

#ifdef LIBRARY
int* exchange(int* old) {
  const int value = *old;
  delete old;
  return new int(value + 1);
}
#else
int main() {
  int* counter = exchange(new int(2));
  std::printf("counted %d\n", *counter);
  delete counter;
}
#endif
