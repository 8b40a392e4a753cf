// Interior pointers that C++ and length prefixes make are recognised.
// LOG: length64 +: 40 bytes in 1 blocks
// LOG: newarray +: 20 bytes in 1 blocks
// LOG: multipleinheritance: 16 bytes in 1 blocks
// LOG: stdstring +: 35 bytes in 1 blocks
#include "support.h"

struct Counted {
  ~Counted() { KEEP(value); }
  int value = 0;
};
struct Left {
  virtual void left() {}
  virtual ~Left() = default;
};
struct Right {
  virtual void right() {}
  virtual ~Right() = default;
};
struct Both : Left, Right {};

void* volatile held[4];

NOINLINE static void allocate() {
  held[0] = new Counted[3];
  held[1] = static_cast<Right*>(new Both);
  auto* prefixed = static_cast<volatile uint64_t*>(calloc(1, 40));
  prefixed[0] = 32;
  held[2] = const_cast<uint64_t*>(prefixed + 1);
  // The old std::string: length, capacity, reference count, characters.
  auto* text = static_cast<volatile uint64_t*>(operator new(3 * 8 + 10 + 1));
  text[0] = 4;
  text[1] = 10;
  text[2] = 0;
  held[3] = const_cast<uint64_t*>(text + 3);
}

int main() {
  allocate();
  forget_pointers();
  return 0;
}
