// Data, thread-local storage, mappings and the live stack all hold blocks.
// LOG: still reachable: 15 bytes in 4 blocks
#include <sys/mman.h>

#include "support.h"

void* volatile global;
__thread void* volatile per_thread;

int main(void) {
  void* volatile* mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  global = malloc(1);
  per_thread = malloc(2);
  mapped[9] = malloc(4);
  void* volatile local = malloc(8);
  forget_pointers();
  exit(local == NULL);
}
