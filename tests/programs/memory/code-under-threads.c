// Threads generate, protect, run and unmap code at once, often at the same addresses.
// BUILD: gcc -O2
#include <pthread.h>
#include <sys/mman.h>

#include "support.h"

static void* generate(void* seed) {
  for (int value = (long)seed; value < (long)seed + 500; value++) {
    unsigned char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int step = 0; step < 2; step++) {
      const int result = value + step;
      CHECK(mprotect(code, 4096, PROT_READ | PROT_WRITE) == 0);
      code[0] = 0xb8;  // mov $result, %eax; ret
      memcpy(code + 1, &result, 4);
      code[5] = 0xc3;
      CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0 && ((int (*)(void))code)() == result);
    }
    munmap(code, 4096);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[3];
  for (long i = 0; i < 3; i++) pthread_create(&threads[i], NULL, generate, (void*)(i * 10000));
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  return 0;
}
