// What io_getevents reports as read is defined, and io_destroy gives the ring's addresses back.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support.h"

int main(void) {
  aio_context_t context = 0;
  if (syscall(SYS_io_setup, 1, &context) != 0) SKIP("asynchronous I/O is not available");
  char* data = malloc(4);
  struct iocb request = {.aio_fildes = open("/dev/zero", O_RDONLY), .aio_buf = (uintptr_t)data, .aio_nbytes = 4};
  struct io_event event;
  CHECK(syscall(SYS_io_submit, context, 1L, &(struct iocb*){&request}) == 1);
  CHECK(syscall(SYS_io_getevents, context, 1L, 1L, &event, NULL) == 1 && event.res == 4 && data[3] == 0);
  free(data);
  CHECK(syscall(SYS_io_destroy, context) == 0);
  CHECK(mmap((void*)context, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == (void*)context);
  return 0;
}
