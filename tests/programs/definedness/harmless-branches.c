// Each function tests an unset value and then a guard, as compilers arrange `guard && value == 7`. With a false
// guard the first branch decides nothing. With a true one, or if a register tells the sides apart, it does.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it reports some of the harmless ones
#include "support.h"

static int hits;
NOINLINE static void hit(void) { hits++; }

#define BRANCHES(text) \
  __asm__ volatile goto(text : : "D"(value), "S"(guard), "d"(&guard) : "rax", "rcx", "cc", "memory" : missed)
#define FUNCTION(name, text)                                 \
  NOINLINE static void name(uint64_t value, uint64_t guard) { \
    BRANCHES(text);                                          \
    hit();                                                   \
  missed:;                                                   \
  }

FUNCTION(in_register, "cmp $7, %%rdi; jne %l3; test %%rsi, %%rsi; jz %l3")
FUNCTION(in_memory, "cmp $7, %%rdi; jne %l3; mov (%%rdx), %%eax; shl $3, %%eax; and $8, %%al; jz %l3")
FUNCTION(in_a_range, "cmp $3, %%rdi; jb %l3; cmp $9, %%rdi; ja %l3; bt $0, %%esi; jnc %l3")
FUNCTION(in_floating_point, "cvtsi2sd %%edi, %%xmm0; ucomisd %%xmm1, %%xmm0; jp %l3; jne %l3; cmpb $0, (%%rdx); je %l3")
FUNCTION(with_true_guard, "cmp $7, %%rdi; jne %l3; test %%rsi, %%rsi; jz %l3")  // EXPECT: UninitCondition

// Each side has a return of its own.
int as_result(uint64_t value, int guard);
__asm__(".text; as_result: cmp $7, %rdi; jne 1f; mov %esi, %eax; ret; 1: xor %eax, %eax; ret");

NOINLINE static int leaves_a_trace(uint64_t value, uint64_t guard) {
  int side;
  // EXPECT: UninitCondition
  __asm__("xor %0, %0; cmp $7, %1; jne 1f; inc %0; test %2, %2; jz 1f; nop; 1:" : "=&r"(side) : "r"(value), "r"(guard));
  return side;
}

NOINLINE static void stores_on_one_side(uint64_t value, uint64_t guard) {
  // EXPECT: UninitCondition
  __asm__ volatile("cmp $7, %1; jne 1f; incl %0; test %2, %2; jz 1f; nop; 1:" : "+m"(hits) : "r"(value), "r"(guard));
}

int main(void) {
  for (uint64_t actual = 0; actual < 12; actual++) {
    const uint64_t value = (undefined() ^ undefined()) + actual;
    in_register(value, 0);
    in_memory(value, 0);
    in_a_range(value, 0);
    __asm__ volatile("xorps %%xmm0, %%xmm0; xorps %%xmm1, %%xmm1" : : : "xmm0", "xmm1");
    in_floating_point(value, 0);
    CHECK(as_result(value, 0) == 0);
  }
  CHECK(hits == 0);
  with_true_guard(undefined(), 1);
  KEEP(leaves_a_trace(undefined(), 0));
  stores_on_one_side(undefined(), 0);
  return 0;
}
