// about: C11 acquire and release on a member of a heap block; no inlined frame and no locked instruction marks them
// build: clang -O2 -gdwarf-4
// expect: clean
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct job { long input, output; atomic_int finished; };

static void *run(void *arg) {
    struct job *job = arg;
    job->output = job->input * job->input;
    atomic_store_explicit(&job->finished, 1, memory_order_release);
    return NULL;
}

int main(void) {
    struct job *job = calloc(1, sizeof *job);
    job->input = 12;
    pthread_t thread;
    pthread_create(&thread, NULL, run, job);
    do usleep(50000);
    while (!atomic_load_explicit(&job->finished, memory_order_acquire));
    printf("%ld\n", job->output);
    pthread_join(thread, NULL);
    free(job);
    return 0;
}
