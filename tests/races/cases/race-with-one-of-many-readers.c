// about: three threads read, and the writer has joined all but the second
// build: gcc -O2 -g
// expect: previous read of size 8 by thread #3
#include <pthread.h>
#include <time.h>
#include <unistd.h>

void *volatile setting;

static void *look(void *arg) { return arg ? arg : setting; } // BUG

// Waits for the thread's end without synchronising with it.
static void outlive(pthread_t thread) {
    clockid_t clock;
    struct timespec used;
    if (pthread_getcpuclockid(thread, &clock) == 0)
        while (clock_gettime(clock, &used) == 0) usleep(1000);
}

int main(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, look, NULL), outlive(threads[i]);
    pthread_join(threads[0], NULL);
    pthread_join(threads[2], NULL);
    setting = threads; // BUG
    pthread_join(threads[1], NULL);
}
