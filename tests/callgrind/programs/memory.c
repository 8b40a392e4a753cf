// Misses of every kind, in numbers that do not depend on where the stack lies.
enum { kWords = 1 << 16 };
static long table[kWords];
static long counter;

__attribute__((noipa)) void fill(void) {
  for (long index = 0; index < kWords; ++index) table[index] = index * 40503 % kWords;
}

__attribute__((noipa)) long chase(void) {
  long sum = 0;
  unsigned long random = 1;
  for (long round = 0; round < 200000; ++round) {
    random = random * 6364136223846793005 + 1442695040888963407;
    const long value = table[random >> 48 >> (round & 3)];
    if (value & 64) __asm__ volatile("addq $1, %0" : "+m"(table[value]));
    sum += value;
  }
  return sum;
}

__attribute__((noipa)) void count(void) {
  for (int round = 0; round < 7; ++round) __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);
}

int main(void) {
  fill();
  count();
  return chase() == 0;
}
