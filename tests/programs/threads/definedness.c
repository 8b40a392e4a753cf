// Definedness passes between threads, and a reused stack is undefined again.
#include <pthread.h>

#include "support.h"

static void* fill(void* values) {
  volatile long frame[50];
  for (int i = 0; i < 50; i++) frame[i] = i;
  *(long*)values = 1;
  return NULL;
}

static void* inspect(void* values) {
  volatile long frame[50];
  DECIDE(frame[OPAQUE(25)]);  // EXPECT: UninitCondition
  DECIDE(((long*)values)[0]);
  DECIDE(((long*)values)[1]);  // EXPECT: UninitCondition
  return NULL;
}

int main(void) {
  pthread_t thread;
  void* values = malloc(16);
  CHECK(pthread_create(&thread, NULL, fill, values) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(pthread_create(&thread, NULL, inspect, values) == 0 && pthread_join(thread, NULL) == 0);
  free(values);
  return 0;
}
