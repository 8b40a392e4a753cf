// A control message's padding and a msghdr's output fields may be unset.
// VALGRIND-DIFFERS: it checks the padding of control messages
#include <sys/socket.h>

#include "support.h"

static struct msghdr* make_message(struct iovec* data) {
  struct msghdr* message = OPAQUE(malloc(sizeof *message));
  message->msg_name = NULL;
  message->msg_namelen = 0;
  message->msg_iov = data;
  message->msg_iovlen = 1;
  message->msg_controllen = CMSG_SPACE(sizeof(int));
  message->msg_control = malloc(message->msg_controllen);
  return message;
}

int main(void) {
  int ends[2], passed = STDOUT_FILENO;
  char byte = 'x';
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  struct iovec data = {&byte, 1};
  struct msghdr *sent = make_message(&data), *received = make_message(&data);
  *CMSG_FIRSTHDR(sent) = (struct cmsghdr){CMSG_LEN(sizeof passed), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(CMSG_FIRSTHDR(sent)), &passed, sizeof passed);
  CHECK(sendmsg(ends[0], sent, 0) == 1 && recvmsg(ends[1], received, 0) == 1 && received->msg_flags == 0);
  memcpy(&passed, CMSG_DATA(CMSG_FIRSTHDR(received)), sizeof passed);
  CHECK(write(passed, "passed\n", 7) == 7);
  free(sent->msg_control);
  free(received->msg_control);
  free(sent);
  free(received);
  return 0;
}
