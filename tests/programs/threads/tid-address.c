// A thread that asks for the address that its end clears, and sets it again, can still be joined.
// BUILD: gcc -O2
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "support.h"

static void* set_again(void* unused) {
  int* address = NULL;
  if (prctl(PR_GET_TID_ADDRESS, &address, 0, 0, 0) != 0) SKIP("the kernel lacks PR_GET_TID_ADDRESS");
  CHECK(syscall(SYS_set_tid_address, address) == *address);
  return NULL;
}

int main(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, set_again, NULL) == 0 && pthread_join(thread, NULL) == 0);
  return 0;
}
