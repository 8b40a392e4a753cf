// about: threads at once, then threads in turn, joined or detached; the arguments raise the two numbers
// build: gcc -O2 -g
// expect: clean
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_barrier_t all_live;
static pthread_mutex_t mutex;
static sem_t done;
static long total, step = 1;

static void *add(void *waits) {
    if (waits) pthread_barrier_wait(&all_live);
    long amount = step;
    pthread_mutex_lock(&mutex);
    total += amount;
    pthread_mutex_unlock(&mutex);
    sem_post(&done);
    return NULL;
}

int main(int argc, char **argv) {
    int live = argc > 2 ? atoi(argv[1]) : 200, in_turn = argc > 2 ? atoi(argv[2]) : 2500;
    pthread_t *threads = malloc(live * sizeof *threads);
    pthread_barrier_init(&all_live, NULL, live);
    for (int i = 0; i < live; i++) pthread_create(&threads[i], NULL, add, threads);
    for (int i = 0; i < live; i++) pthread_join(threads[i], NULL), sem_wait(&done);
    for (int i = 0; i < in_turn; i++) {
        pthread_create(threads, NULL, add, NULL);
        i % 2 ? pthread_join(*threads, NULL) : pthread_detach(*threads);
        sem_wait(&done);
        step = i % 3;
    }
    printf("%ld\n", total);
}
