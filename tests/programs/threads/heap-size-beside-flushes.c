// mallinfo2 stops the world while another thread fills the code cache again and again.
// BUILD: gcc -O2
// ARGS: --code-cache-size=524288 --chaos=1
// VALGRIND-DIFFERS: the flags are ours
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "support.h"

static atomic_int finished;

static void* ask(void* unused) {
  while (!finished) CHECK(mallinfo2().uordblks < 1 << 30);
  return unused;
}

int main(void) {
  enum { kFunctions = 12000 };
  uint64_t* code = mmap(NULL, 8 * kFunctions, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (code == MAP_FAILED) SKIP("no writable code");
  pthread_t asker;
  pthread_create(&asker, NULL, ask, NULL);
  for (uint64_t index = 0; index < kFunctions; index++) {
    code[index] = 0xC300000000B8 | index << 8;
    CHECK(((int (*)(void))&code[index])() == index);
  }
  finished = 1;
  pthread_join(asker, NULL);
  return 0;
}
