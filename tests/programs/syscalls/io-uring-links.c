// An entry that waits for a read may send what that read fills, and no more.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it does not follow io_uring's entries
#include <fcntl.h>

#include "ring.h"

static inline __attribute__((always_inline)) void copy(int read_flags, int write_flags, unsigned written) {
  struct ring ring = ring_open(0);
  char* buffer = malloc(64);
  ring_queue(&ring, ring_transfer(IORING_OP_READ, open("/dev/zero", O_RDONLY), buffer, 32, read_flags));
  ring_queue(&ring, ring_transfer(IORING_OP_WRITE, open("/dev/null", O_WRONLY), buffer, written, write_flags));
  syscall(SYS_io_uring_enter, ring.fd, 2, 2, IORING_ENTER_GETEVENTS, NULL, 0L);
  free(buffer);
}

int main(void) {
  copy(IOSQE_IO_LINK, 0, 32);
  copy(IOSQE_IO_HARDLINK, 0, 32);
  copy(0, IOSQE_IO_DRAIN, 32);
  // EXPECT-ANYWHERE: UninitBuffer param=io_uring_enter.write(buf) says="32 bytes inside"
  copy(IOSQE_IO_LINK, 0, 64);
  // EXPECT-ANYWHERE: UninitBuffer param=io_uring_enter.write(buf) says="is 0 bytes inside"
  copy(0, 0, 32);
  return 0;
}
