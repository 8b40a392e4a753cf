// about: the earlier access has since been followed by one to its neighbour, and its callers have returned
// build: gcc -O0 -g
// expect: previous write of size 4 by thread #2\n.* set .*\n.* configure .*\n.* work
// expect: inside size\.width, declared at
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static _Alignas(8) struct { int width, height; } size;

static void set(int *field) { *field = 1; } // BUG
static void configure(void) { set(&size.width); } // BUG

static void *work(void *arg) {
    configure();
    set(&size.height);
    return arg;
}

// Waits for the thread's end without synchronising with it.
static void outlive(pthread_t thread) {
    clockid_t clock;
    struct timespec used;
    if (pthread_getcpuclockid(thread, &clock) == 0)
        while (clock_gettime(clock, &used) == 0) usleep(1000);
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    outlive(thread);
    int width = size.width; // BUG
    pthread_join(thread, NULL);
    return !width;
}
