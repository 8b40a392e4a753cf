// A live thread's block of a plugin's thread-local variables is reachable, and so is what they point to.
// BUILD: gcc -O2 {,-mtls-dialect=gnu2}
// PLUGIN:
// VALGRIND-DIFFERS: it calls them possibly lost
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#include "support.h"

#ifdef PLUGIN
__thread void* kept[5000];
void keep(void) { kept[3] = malloc(10); }
#else
static sem_t done;

static void* work(void* plugin) {
  ((void (*)(void))dlsym(plugin, "keep"))();
  forget_pointers();
  sem_post(&done);
  for (;;) pause();
}

int main(int count, char** arguments) {
  char path[4096];
  snprintf(path, sizeof path, "%s.so", arguments[0]);
  pthread_t thread;
  sem_init(&done, 0, 0);
  pthread_create(&thread, NULL, work, dlopen(path, RTLD_NOW));
  return sem_wait(&done);
}
#endif
