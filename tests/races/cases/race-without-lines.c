// about: in a stripped program, two threads that each load, add and store are no atomics
// build: gcc -O0 -s
// expect: Possible data race during (read|write) of size 8
#include <pthread.h>

static long count;

static void *work(void *arg) {
    for (int i = 0; i < 1000; i++) count++;
    return arg;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
}
