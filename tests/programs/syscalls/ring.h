#pragma once

#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support.h"

// The queues of these small rings fit one page each.
struct ring {
  struct io_uring_params params;
  int fd;
  char* queues;
  struct io_uring_sqe* entries;
};
#define RING_WORD(ring, field) (*(volatile unsigned*)((ring)->queues + (ring)->params.field))

static void ring_map(struct ring* ring) {
  ring->queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, IORING_OFF_SQ_RING);
  ring->entries = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, IORING_OFF_SQES);
}

static struct ring ring_open(unsigned flags) {
  struct ring ring = {.params.flags = flags};
  ring.fd = syscall(SYS_io_uring_setup, 8, &ring.params);
  if (ring.fd < 0) SKIP("io_uring is not available, or lacks a feature");
  ring_map(&ring);
  return ring;
}

static void ring_queue(struct ring* ring, struct io_uring_sqe entry) {
  const unsigned tail = RING_WORD(ring, sq_off.tail), slot = tail & (ring->params.sq_entries - 1);
  ring->entries[slot] = entry;
  (&RING_WORD(ring, sq_off.array))[slot] = slot;
  __atomic_store_n(&RING_WORD(ring, sq_off.tail), tail + 1, __ATOMIC_RELEASE);
}

// Submits entries, waits for completions, and gives the last.
static struct io_uring_cqe ring_run(struct ring* ring, unsigned submitted, unsigned awaited) {
  CHECK(syscall(SYS_io_uring_enter, ring->fd, submitted, awaited, IORING_ENTER_GETEVENTS, NULL, 0L) == submitted);
  const unsigned head = RING_WORD(ring, cq_off.head) += awaited;
  return ((struct io_uring_cqe*)(ring->queues + ring->params.cq_off.cqes))[(head - 1) & (ring->params.cq_entries - 1)];
}

static struct io_uring_sqe ring_transfer(int opcode, int fd, void* buffer, unsigned size, int flags) {
  static unsigned serial;
  return (struct io_uring_sqe){.opcode = opcode, .flags = flags, .fd = fd, .addr = (uintptr_t)buffer, .len = size, .user_data = ++serial};
}

// Submits one read on a new ring and waits for its result.
static int ring_read(int fd, void* buf, unsigned len) {
  struct ring ring = ring_open(0);
  ring_queue(&ring, ring_transfer(IORING_OP_READ, fd, buf, len, 0));
  return ring_run(&ring, 1, 1).res;
}
