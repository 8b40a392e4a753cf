// The process outlives its main thread, whose robust mutex is handed on.
// ARGS: --show-leak-kinds=definite
// EXIT: 5
#include <errno.h>
#include <pthread.h>

#include "support.h"

static pthread_mutex_t lock;
static pthread_t first;

static void* survive(void* unused) {
  CHECK(pthread_mutex_lock(&lock) == EOWNERDEAD);
  CHECK(pthread_join(first, NULL) == 0);
  puts("alone");
  exit(5);
}

int main(void) {
  pthread_mutexattr_t robust;
  pthread_mutexattr_init(&robust);
  pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&lock, &robust);
  pthread_mutex_lock(&lock);
  first = pthread_self();
  pthread_t thread;
  pthread_create(&thread, NULL, survive, NULL);
  pthread_exit(NULL);
}
