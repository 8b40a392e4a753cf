// clang-format off
// The tests look up the address in `probe_address`, and find lines by their marks.
int table[8];

namespace shop {
struct Cart {
  __attribute__((always_inline)) static void add(int item) {
    asm volatile("1: nop\n.globl probe_address\n.pushsection .data\nprobe_address: .quad 1b\n.popsection" : : "r"(item) : "memory");  // @add
  }
};

namespace {
__attribute__((always_inline)) inline void fill(int item) {
  Cart::add(item);  // @fill
}
}  // namespace

__attribute__((noinline)) void checkout(int item) {
  table[0] = item;
  fill(item);  // @checkout
}
}  // namespace shop

int main(int argc, char**) { shop::checkout(argc); }
