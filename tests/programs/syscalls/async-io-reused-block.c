// io_submit copies a control block and its array, and the program may take the event straight from the ring.
// Exactly what was read is defined.
// VALGRIND-DIFFERS: it reads the control block when the event is collected
#include <linux/aio_abi.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "support.h"

int main(void) {
  aio_context_t context = 0;
  if (syscall(SYS_io_setup, 4, &context) != 0) SKIP("asynchronous I/O is not available");
  const int file = memfd_create("data", 0);
  CHECK(write(file, "abcdef", 6) == 6);
  char *whole = malloc(8), *first = malloc(4), *second = malloc(4);
  struct iovec parts[] = {{first, 4}, {second, 4}};
  struct iocb request = {.aio_fildes = file, .aio_buf = (uintptr_t)whole, .aio_nbytes = 8}, *list = &request;
  CHECK(syscall(SYS_io_submit, context, 1L, &list) == 1);
  request = (struct iocb){.aio_lio_opcode = IOCB_CMD_PREADV, .aio_fildes = file, .aio_buf = (uintptr_t)parts, .aio_nbytes = 2};
  CHECK(syscall(SYS_io_submit, context, 1L, &list) == 1);
  memset(OPAQUE(&request), 0, sizeof request), memset(OPAQUE(parts), 0, sizeof parts);

  struct io_event event;
  CHECK(syscall(SYS_io_getevents, context, 1L, 1L, &event, NULL) == 1 && event.res == 6 && whole[5] == 'f');
  const volatile unsigned* tail = (unsigned*)context + 3;
  while (*tail != 2) continue;
  CHECK(first[0] == 'a' && second[1] == 'f');
  DECIDE(whole[6]);   // EXPECT: UninitCondition
  DECIDE(second[2]);  // EXPECT: UninitCondition
  free(whole), free(first), free(second);
  return 0;
}
