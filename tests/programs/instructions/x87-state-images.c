// The x87's environment and registers, and the SSE registers, go to memory and come back.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: its x87 has 64 bits and no exception flags
#include "support.h"

enum { kRoundUp = 0xB7F, kDefaultControl = 0x37F, kDivideByZero = 4, kTop = 0x3800 };

static unsigned control_word(void) {
  uint16_t word;
  __asm__ volatile("fnstcw %0" : "=m"(word));
  return word;
}

static void environment(void) {
  uint16_t* image = malloc(28);
  __asm__ volatile("fldcw %1; fld1; fldz; fdivrp; fnstenv (%0); fninit" : : "r"(image), "m"((uint16_t){kRoundUp}) : "memory");
  CHECK(image[0] == kRoundUp && (image[2] & kTop) == kTop && (image[2] & kDivideByZero) != 0);
  CHECK(control_word() == kDefaultControl);
  __asm__ volatile("fldenv (%0)" : : "r"(image) : "memory");
  CHECK(control_word() == kRoundUp);
  __asm__ volatile("fninit");
  free(image);
}

static void x87_registers(void) {
  char* image = malloc(108);
  const long double in = 1 + 0x1p-60L;
  long double out = 0;
  __asm__ volatile("fldt %1; fnsave (%0)" : : "r"(image), "m"(in) : "memory");
  CHECK(memcmp(image + 28, &in, 10) == 0);
  __asm__ volatile("fldz; frstor (%1); fstpt %0" : "+m"(out) : "r"(image) : "memory");
  CHECK(out == in);
  free(image);
}

static void legacy_area(void) {
  char* image = aligned_alloc(16, 512);
  const long double in = 1 + 0x1p-60L;
  long double out = 0;
  uint64_t word = 0x1122334455667788;
  __asm__ volatile("fldt %2; movq %1, %%xmm15; fxsave64 (%0); fninit" : : "r"(image), "r"(word), "m"(in) : "memory", "xmm15");
  CHECK(memcmp(image + 32, &in, 10) == 0 && memcmp(image + 160 + 16 * 15, &word, 8) == 0);
  image[160 + 16 * 15] = 0;
  __asm__ volatile("fxrstor64 (%2); fstpt %0; movq %%xmm15, %1" : "+m"(out), "=r"(word) : "r"(image)
                   : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm15");
  CHECK(out == in && word == 0x1122334455667700);
  free(image);
}

int main(void) {
  environment();
  x87_registers();
  legacy_area();
  return 0;
}
