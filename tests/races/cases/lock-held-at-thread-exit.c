// about: a thread returns early and takes a held mutex with it
// build: gcc -O0 -g
// expect: Exiting thread still holds 1 lock
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *update(void *input) {
    pthread_mutex_lock(&mutex); // BUG
    if (!input) return NULL;
    pthread_mutex_unlock(&mutex);
    return input;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, update, NULL);
    pthread_join(thread, NULL);
    puts("done");
    return 0;
}
