// The buffer that a completion names is the one that the kernel took, although an older slot has the same id. A
// bundle fills several, and a message's header is filled too.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it does not follow io_uring's entries
#include <sys/socket.h>
#include <sys/un.h>

#include "ring.h"

enum { kBundle = 1 << 4, kHasBundles = 1 << 14 };
static struct io_uring_buf* slots;

static char* offer(int id) {
  static unsigned short tail;
  char* block = malloc(4);
  struct io_uring_buf* slot = &slots[tail++ % 4];
  slot->addr = (uintptr_t)block, slot->len = 4, slot->bid = id;
  __atomic_store_n(&slots[0].resv, tail, __ATOMIC_RELEASE);
  return block;
}

int main(void) {
  struct ring ring = ring_open(0);
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  slots = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct io_uring_buf_reg group = {.ring_addr = (uintptr_t)slots, .ring_entries = 4, .bgid = 1};
  if (syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_PBUF_RING, &group, 1) != 0) SKIP("no buffer rings");
  struct io_uring_sqe receive = {.opcode = IORING_OP_RECV, .flags = IOSQE_BUFFER_SELECT, .fd = ends[0], .buf_group = 1};

  for (int round = 0; round < 10; round++) {
    char* block = offer(0);
    CHECK(write(ends[1], "x", 1) == 1);
    ring_queue(&ring, receive);
    CHECK(ring_run(&ring, 1, 1).res == 1 && block[0] == 'x');
    if (round == 9) DECIDE(block[1]);  // EXPECT: UninitCondition
    free(block);
  }

  struct msghdr* header = malloc(sizeof *header);
  header->msg_name = header->msg_control = header->msg_iov = NULL;
  header->msg_namelen = header->msg_controllen = header->msg_iovlen = 0;
  char* block = offer(0);
  CHECK(write(ends[1], "y", 1) == 1);
  struct io_uring_sqe message = receive;
  message.opcode = IORING_OP_RECVMSG, message.addr = (uintptr_t)header;
  ring_queue(&ring, message);
  CHECK(ring_run(&ring, 1, 1).res == 1 && block[0] == 'y' && header->msg_flags == 0);
  free(block), free(header);

  if ((ring.params.features & kHasBundles) == 0) return 0;
  char *first = offer(5), *second = offer(3);
  CHECK(write(ends[1], "abcdef", 6) == 6);
  receive.ioprio = kBundle;
  ring_queue(&ring, receive);
  const int size = ring_run(&ring, 1, 1).res;
  CHECK(first[3] == 'd' && (size == 4 || second[1] == 'f'));
  free(first), free(second);
  return 0;
}
