// about: after main has called pthread_exit, the exit handlers run when every thread has ended
// build: gcc -O2 -g
// expect: clean
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long results[4];

static void show(void) { printf("%ld\n", results[0] + results[1] + results[2] + results[3]); }

static void *work(void *result) {
    *(long *)result = 1;
    return NULL;
}

int main(void) {
    atexit(show);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, &results[i]);
        pthread_detach(thread);
    }
    pthread_exit(NULL);
}
