// The process's own folder in /proc is empty once its first thread has ended.
// ARGS: --track-fds=yes
// VALGRIND-DIFFERS: it does not list them then
#include <fcntl.h>
#include <pthread.h>

#include "support.h"

static void* outlive(void* first) {
  pthread_join((pthread_t)first, NULL);
  KEEP(open("/dev/null", O_RDONLY));  // EXPECT: OpenDescriptor says=/dev/null
  exit(0);
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, outlive, (void*)pthread_self());
  pthread_exit(NULL);
}
