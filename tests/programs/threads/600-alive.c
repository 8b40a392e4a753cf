// 600 threads alive at the same time.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it allows 500 threads
#include <pthread.h>
#include <stdio.h>

enum { COUNT = 600 };
static pthread_barrier_t gate;

static void* member(void* arg) {
  pthread_barrier_wait(&gate);
  return arg;
}

int main(void) {
  static pthread_t ids[COUNT];
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, 64 << 10);
  pthread_barrier_init(&gate, NULL, COUNT + 1);
  for (long i = 0; i < COUNT; i++)
    if (pthread_create(&ids[i], &attr, member, (void*)i)) return 2;
  pthread_barrier_wait(&gate);
  long sum = 0;
  for (int i = 0; i < COUNT; i++) {
    void* r;
    pthread_join(ids[i], &r);
    sum += (long)r;
  }
  printf("%ld\n", sum);
  return 0;
}
