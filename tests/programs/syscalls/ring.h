#pragma once

#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support.h"

// Submits one read on a new ring and waits for its result.
static int ring_read(int fd, void* buf, unsigned len) {
  struct io_uring_params p = {0};
  int ring = syscall(SYS_io_uring_setup, 4, &p), rw = PROT_READ | PROT_WRITE;
  if (ring < 0) SKIP("io_uring is not available");
  char* sq = mmap(NULL, p.sq_off.array + p.sq_entries * 4, rw, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  char* cq = mmap(NULL, p.cq_off.cqes + p.cq_entries * 16, rw, MAP_SHARED, ring, IORING_OFF_CQ_RING);
  struct io_uring_sqe* sqe = mmap(NULL, p.sq_entries * sizeof *sqe, rw, MAP_SHARED, ring, IORING_OFF_SQES);
  *sqe = (struct io_uring_sqe){.opcode = IORING_OP_READ, .fd = fd, .addr = (unsigned long)buf, .len = len};
  *(unsigned*)(sq + p.sq_off.array) = 0;
  __atomic_store_n((unsigned*)(sq + p.sq_off.tail), 1, __ATOMIC_RELEASE);
  if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0L) != 1) return -1;
  return ((struct io_uring_cqe*)(cq + p.cq_off.cqes))->res;
}
