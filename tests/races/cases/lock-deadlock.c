// about: two threads really deadlock while a third joins them; the run ends with a report
// build: gcc -O0 -g
// build: musl-gcc -O0 -g
// expect: deadlock: 2 threads wait for each other
// expect: Every thread is blocked for ever
#include <pthread.h>

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold_one;

static void *transfer(void *from) {
    pthread_mutex_lock(&locks[(long)from]); // BUG
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&locks[1 - (long)from]); // BUG
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    pthread_barrier_init(&both_hold_one, NULL, 2);
    for (long i = 0; i < 2; i++) pthread_create(&threads[i], NULL, transfer, (void *)i);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}
