// A child can allocate, although other threads were allocating when it was forked.
// BUILD: gcc -O2
// ARGS: --leak-check=no --fair-sched=try
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "support.h"

static atomic_int stop;

static void* churn(void* unused) {
  for (int i = 0; !stop; i++) free(OPAQUE(malloc(i % 3000)));
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, churn, NULL);
  for (int round = 0; round < 10; round++) {
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
      for (int i = 0; i < 3000; i++) free(OPAQUE(malloc(i)));
      _exit(round);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == round);
  }
  stop = 1;
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  return 0;
}
