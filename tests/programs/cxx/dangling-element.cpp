// A reference into a vector that has grown, with demangled names.
#include <vector>

#include "support.h"

namespace shop {
struct Basket {
  NOINLINE int first(const volatile int* item) const {
    KEEP(0);
    return *item;  // EXPECT: InvalidRead size=4 freed=@grow block=@make in="shop::Basket::first"
  }
};
}  // namespace shop

int main() {
  std::vector<int> items(2);  // @make
  const int* item = OPAQUE(items.data());
  items.resize(100);  // @grow
  KEEP(shop::Basket().first(item));
  return 0;
}
