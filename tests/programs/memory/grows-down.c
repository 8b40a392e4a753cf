// What a MAP_GROWSDOWN mapping has gained is its own: later mappings avoid it and leave it room, system calls may
// use it, and mprotect and munmap reach it.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: such a mapping does not grow
#include <fcntl.h>
#include <sys/mman.h>

#include "support.h"

enum { kRoom = 16 << 20, kPage = 4096, kBoth = PROT_READ | PROT_WRITE, kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS };

int main(void) {
  char* room = mmap(NULL, kRoom, PROT_NONE, kAnonymous, -1, 0);
  munmap(room, kRoom);
  char* top = mmap(room + kRoom - kPage, kPage, kBoth, kAnonymous | MAP_GROWSDOWN | MAP_FIXED, -1, 0);
  for (int page = 1; page <= 400; page++) OPAQUE(top)[-page * kPage] = 'x';
  char* bottom = top - 400 * kPage;
  CHECK(write(open("/dev/null", O_WRONLY), bottom, 400 * kPage) == 400 * kPage);
  for (int i = 0; i < 100; i++) {
    char* other = mmap(NULL, 65536, kBoth, kAnonymous, -1, 0);
    CHECK(other > top || other + 65536 <= bottom - (1 << 20));
  }
  CHECK(OPAQUE(top)[-kPage] == 'x');

  *bottom = '\xC3';
  CHECK(mprotect(top, kPage, PROT_READ | PROT_EXEC | PROT_GROWSDOWN) == 0);
  ((void (*)(void))bottom)();
  CHECK(munmap(bottom, 401 * kPage) == 0 && mmap(bottom, kPage, kBoth, kAnonymous, -1, 0) == bottom && *bottom == 0);
  return 0;
}
