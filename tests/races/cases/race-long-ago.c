// about: the first access lies millions of accesses and many lock operations back; the report still names its line
// build: gcc -O2 -g
// expect: Possible data race during (read|write) of size 4
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
int mode;
volatile long table[64];

static void *work(void *arg) {
    mode = 3; // BUG
    for (int round = 0; round < 100000; round++) {
        pthread_mutex_lock(&own_lock);
        for (int i = 0; i < 32; i++) table[i] = round;
        pthread_mutex_unlock(&own_lock);
    }
    return arg;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    // The worker's clock goes with it, which shows that it has finished without synchronising with it.
    clockid_t clock;
    struct timespec used;
    if (pthread_getcpuclockid(worker, &clock) == 0)
        while (clock_gettime(clock, &used) == 0) usleep(10000);
    volatile int seen = mode; // BUG
    pthread_join(worker, NULL);
    puts(seen >= 0 ? "done" : "odd");
    return 0;
}
