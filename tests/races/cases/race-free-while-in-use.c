// about: a block is freed after a pause, with nothing to prove that the thread that reads it has finished
// build: gcc -O0 -g
// expect: Possible data race during (read|write)
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *use(void *arg) {
    long *settings = arg;
    return (void *)settings[3]; // BUG
}

int main(void) {
    long *settings = calloc(8, sizeof *settings);
    pthread_t thread;
    pthread_create(&thread, NULL, use, settings);
    usleep(300000);
    free(settings); // BUG
    pthread_join(thread, NULL);
    puts("done");
    return 0;
}
