// about: a spin lock that is taken by exchange and released by a plain move, in a program without symbols or debug info
// build: gcc -O2 -s
// expect: clean
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

static int taken;
long total;

static void *add(void *arg) {
    for (int i = 0; i < 1000; i++) {
        while (__atomic_exchange_n(&taken, 1, __ATOMIC_ACQUIRE))
            while (__atomic_load_n(&taken, __ATOMIC_RELAXED)) sched_yield();
        total += i;
        __atomic_store_n(&taken, 0, __ATOMIC_RELEASE);
    }
    return arg;
}

int main(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, add, NULL);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    printf("%ld\n", total);
    return 0;
}
