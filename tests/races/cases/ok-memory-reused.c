// about: unrelated detached threads get each other's heap blocks, mappings, stacks and thread-local storage, and share stdio
// build: gcc -O0 -g
// build: gcc -O2 -s -static
// build: musl-gcc -O2 -g -static
// expect: clean
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 6 };
static sem_t finished;
static __thread long own_count;

static void *churn(void *arg) {
    char local[256];
    memset(local, 1, sizeof local);
    for (size_t size = 24; size < 400000; size *= 3) {
        char *block = malloc(size);
        memset(block, 2, size);
        own_count += block[size - 1] + local[5];
        free(block);
    }
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page[100] = 3;
    munmap(page, 4096);
    printf("%ld\n", own_count);
    sem_post(&finished);
    return arg;
}

int main(void) {
    sem_init(&finished, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, churn, NULL);
        pthread_detach(thread);
        usleep(30000);
    }
    for (int i = 0; i < THREADS; i++) sem_wait(&finished);
    return 0;
}
