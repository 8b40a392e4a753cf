// about: threads own neighbouring bytes between barriers, and share a table under a reader-writer lock
// build: gcc -O0 -g
// build: musl-gcc -O2 -g
// build: gcc -O2 -s -static
// expect: clean
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 6 };
static pthread_barrier_t barrier;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static unsigned char votes[THREADS];
static long total;

static void *vote(void *arg) {
    long self = (long)arg, seen = 0;
    for (int round = 0; round < 5; round++) {
        votes[self] = round + self;
        pthread_barrier_wait(&barrier);
        pthread_rwlock_wrlock(&lock);
        total += votes[(self + 1) % THREADS];
        pthread_rwlock_unlock(&lock);
        pthread_rwlock_rdlock(&lock);
        seen += total;
        pthread_rwlock_unlock(&lock);
        pthread_barrier_wait(&barrier);
    }
    return (void *)seen;
}

int main(void) {
    pthread_barrier_init(&barrier, NULL, THREADS);
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, vote, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    printf("%ld\n", total);
    return 0;
}
