// about: a worker polls an ordinary int; a detector that takes every polling loop for synchronisation misses it
// build: gcc -O0 -g
// expect: Possible data race during (read|write) of size 4
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int stop;

static void *work(void *arg) {
    while (!stop) // BUG
        usleep(1000);
    return arg;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    usleep(50000);
    stop = 1; // BUG
    pthread_join(thread, NULL);
    puts("stopped");
    return 0;
}
