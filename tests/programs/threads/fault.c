// A fault in one thread ends the process.
// EXIT: SIGSEGV
// ARGS: --leak-check=no
#include <pthread.h>

#include "support.h"

static void* crash(void* pointer) {
  // EXPECT: InvalidRead
  // EXPECT: FatalSignal signal=SIGSEGV
  KEEP(*(volatile int*)pointer);
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, crash, NULL);
  pthread_join(thread, NULL);
  return 0;
}
