// The second thread has ended, unjoined, when main reads what it wrote under a lock.
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex;
static int shared;

static void* store(void* argument) {
  pthread_mutex_lock(&mutex);
  shared = 7;
  pthread_mutex_unlock(&mutex);
  return argument;
}

static int load(void) { return shared; }

int main(void) {
  pthread_t thread;
  clockid_t clock;
  struct timespec used;
  pthread_create(&thread, NULL, store, NULL);
  if (pthread_getcpuclockid(thread, &clock) == 0)
    while (clock_gettime(clock, &used) == 0) usleep(1000);
  const int seen = load();
  pthread_join(thread, NULL);
  return seen != 7;
}
