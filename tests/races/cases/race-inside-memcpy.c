// about: one side of the race is inside the C library, which copies a buffer that another thread changes
// build: gcc -O0 -g
// build: musl-gcc -O0 -g
// expect: Possible data race during (read|write)
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static char live[300], snapshot[300];
static size_t length = sizeof live;

static void *save(void *arg) {
    memcpy(snapshot, live, length); // BUG
    return arg;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, save, NULL);
    live[150] = 'x'; // BUG
    pthread_join(thread, NULL);
    puts("done");
    return 0;
}
