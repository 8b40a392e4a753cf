// A socket's option that a command reads is defined, reads go on after the ring has been resized, and a ring that
// defers its completions defines no more than each has filled.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it does not follow io_uring's entries
#include <fcntl.h>
#include <sys/socket.h>

#include "ring.h"

enum { kGetOption = 2, kResize = 33 };

int main(void) {
  struct ring ring = ring_open(IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
  int ends[2];
  CHECK(pipe(ends) == 0);
  char* late = malloc(8);
  ring_queue(&ring, ring_transfer(IORING_OP_READ, ends[0], late, 8, 0));
  ring_run(&ring, 1, 0);
  CHECK(write(ends[1], "x", 1) == 1 && ring_run(&ring, 0, 1).res == 1 && late[0] == 'x');
  DECIDE(late[1]);  // EXPECT: UninitCondition
  free(late);

  int* type = malloc(sizeof *type);
  ring_queue(&ring, (struct io_uring_sqe){.opcode = IORING_OP_URING_CMD, .cmd_op = kGetOption, .fd = socket(AF_INET, SOCK_STREAM, 0),
                                          .addr = SOL_SOCKET | (uint64_t)SO_TYPE << 32, .file_index = sizeof *type, .addr3 = (uintptr_t)type});
  if (ring_run(&ring, 1, 1).res < 0) SKIP("sockets take no commands");
  CHECK(*type == SOCK_STREAM);
  free(type);

  struct io_uring_params larger = {.sq_entries = 32, .cq_entries = 64, .flags = IORING_SETUP_CQSIZE};
  if (syscall(SYS_io_uring_register, ring.fd, kResize, &larger, 1) != 0) SKIP("rings cannot be resized");
  munmap(ring.queues, 4096), munmap(ring.entries, 4096);
  ring.params = larger;
  if (larger.sq_off.array == 0) ring.params.sq_off.array = larger.cq_off.cqes + 64 * sizeof(struct io_uring_cqe);
  ring_map(&ring);
  const int zeros = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < 80; i++) {
    char* block = malloc(8);
    ring_queue(&ring, ring_transfer(IORING_OP_READ, zeros, block, 8, 0));
    CHECK(ring_run(&ring, 1, 1).res == 8 && block[7] == 0);
    free(block);
  }
  return 0;
}
