// The C library's bookkeeping for a pool thread that is still running at exit is not a leak.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it calls that block possibly lost
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void* idle(void* arg) {
  for (;;) pause();
  return arg;
}

int main(void) {
  pthread_t t;
  pthread_create(&t, NULL, idle, NULL);
  pthread_detach(t);
  puts("leaving");
  return 0;
}
