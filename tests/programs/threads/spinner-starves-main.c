// A thread that busy-waits must not keep the main thread from finishing 100 short sleeps.
// BUILD: gcc -O2
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_int stop, started;

static void* spinner(void* arg) {
  started = 1;
  while (!stop) {
  }
  return arg;
}

int main(void) {
  pthread_t t;
  pthread_create(&t, NULL, spinner, NULL);
  while (!started) usleep(100);
  for (int i = 0; i < 100; i++) usleep(100);
  stop = 1;
  pthread_join(t, NULL);
  puts("done");
  return 0;
}
