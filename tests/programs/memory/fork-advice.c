// A child sees defined zeros after MADV_WIPEONFORK, and free addresses after MADV_DONTFORK. The advice follows its
// mapping when that moves, and ends with it.
// VALGRIND-DIFFERS: it follows neither
#include <sys/mman.h>
#include <sys/wait.h>

#include "support.h"

enum { kPage = 4096 };

static volatile char* map_undefined(volatile char* place, int flags) {
  volatile char* page = mmap((void*)place, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  CHECK(page != MAP_FAILED);
  page[0] = undefined();
  return page;
}

static volatile char* advised(int advice) {
  volatile char* page = map_undefined(NULL, 0);
  CHECK(madvise((void*)page, kPage, advice) == 0);
  return page;
}

int main(void) {
  volatile char *wiped = advised(MADV_WIPEONFORK), *dropped = advised(MADV_DONTFORK);
  volatile char* moved = mremap((void*)advised(MADV_WIPEONFORK), kPage, kPage, MREMAP_MAYMOVE | MREMAP_FIXED, map_undefined(NULL, 0));
  volatile char* kept = advised(MADV_WIPEONFORK);
  CHECK(madvise((void*)kept, kPage, MADV_KEEPONFORK) == 0);
  volatile char* replaced = map_undefined(advised(MADV_WIPEONFORK), MAP_FIXED);
  if (fork() == 0) {
    CHECK(wiped[0] == 0 && moved[0] == 0);
    CHECK(mmap((void*)dropped, kPage, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == dropped && dropped[0] == 0);
    DECIDE(kept[0]);  // EXPECT: UninitCondition
    DECIDE(replaced[0]);  // EXPECT: UninitCondition
    _exit(0);
  }
  int status = 1;
  wait(&status);
  DECIDE(wiped[0]);  // EXPECT: UninitCondition
  return status != 0;
}
