// about: helgrind.h's annotations describe a hand-made flag and excuse a sloppy counter
// build: gcc -O2 -g
// expect: clean
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <valgrind/helgrind.h>

static volatile int ready, rough_count;
long payload;

static void *produce(void *arg) {
    rough_count++;
    payload = 42;
    ANNOTATE_HAPPENS_BEFORE(&ready);
    ready = 1;
    return arg;
}

int main(void) {
    VALGRIND_HG_DISABLE_CHECKING(&ready, sizeof ready);
    VALGRIND_HG_DISABLE_CHECKING(&rough_count, sizeof rough_count);
    pthread_t thread;
    pthread_create(&thread, NULL, produce, NULL);
    rough_count++;
    while (!ready) sched_yield();
    ANNOTATE_HAPPENS_AFTER(&ready);
    printf("%ld\n", payload);
    pthread_join(thread, NULL);
    return 0;
}
