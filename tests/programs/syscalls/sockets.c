// Addresses are checked field by field, and lengths that go in and out bound what becomes defined.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "support.h"

int main(void) {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
  struct sockaddr_un* local = OPAQUE(malloc(sizeof *local));
  local->sun_family = AF_UNIX;
  strcpy(local->sun_path, "socket");
  CHECK(bind(ends[0], (struct sockaddr*)local, sizeof *local) == 0);

  // A Unix socket refuses this address, but it is checked first.
  struct sockaddr_in* internet = OPAQUE(malloc(sizeof *internet));
  internet->sin_family = AF_INET;
  internet->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  // EXPECT: UninitBuffer param=socketcall.bind(my_addr.sin_port)
  KEEP(bind(ends[1], (struct sockaddr*)internet, sizeof *internet));

  char* name = OPAQUE(malloc(100));
  KEEP(send(ends[1], name, 4, 0));  // EXPECT: UninitBuffer param=socketcall.sendto(msg)
  socklen_t length = 100;
  CHECK(getsockname(ends[0], (struct sockaddr*)name, &length) == 0 && length == 9);
  DECIDE(name[8]);
  DECIDE(name[9]);  // EXPECT: UninitCondition
  free(name);
  free(internet);
  free(local);
  return 0;
}
