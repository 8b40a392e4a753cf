// about: two threads take two locks in opposite orders, at different times, so this run does not deadlock
// build: gcc -O0 -g
// build: musl-gcc -O0 -g
// expect: lock order "0x[0-9A-Fa-f]+ before 0x[0-9A-Fa-f]+" violated
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER, file_lock = PTHREAD_MUTEX_INITIALIZER;

static void *insert(void *arg) {
    pthread_mutex_lock(&index_lock);
    pthread_mutex_lock(&file_lock); // BUG
    pthread_mutex_unlock(&file_lock);
    pthread_mutex_unlock(&index_lock);
    return arg;
}

static void *compact(void *arg) {
    pthread_mutex_lock(&file_lock);
    pthread_mutex_lock(&index_lock); // BUG
    pthread_mutex_unlock(&index_lock);
    pthread_mutex_unlock(&file_lock);
    return arg;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, insert, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, compact, NULL);
    pthread_join(thread, NULL);
    puts("done");
    return 0;
}
