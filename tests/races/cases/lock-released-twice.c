// about: an error path releases a mutex that the common exit releases again
// build: gcc -O0 -g
// expect: unlocked a not-locked lock
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *update(void *input) {
    pthread_mutex_lock(&mutex);
    if (!input) pthread_mutex_unlock(&mutex);
    pthread_mutex_unlock(&mutex); // BUG
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, update, NULL);
    pthread_join(thread, NULL);
    puts("done");
    return 0;
}
