// about: both writers of a heap field hold a lock, but not the same one
// build: clang -O2 -gdwarf-4
// expect: Possible data race during write of size 4
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct link { pthread_mutex_t send_lock, receive_lock; int last_error; };

static void *sender(void *arg) {
    struct link *link = arg;
    pthread_mutex_lock(&link->send_lock);
    link->last_error = 32; // BUG
    pthread_mutex_unlock(&link->send_lock);
    return NULL;
}

static void *receiver(void *arg) {
    struct link *link = arg;
    pthread_mutex_lock(&link->receive_lock);
    link->last_error = 104; // BUG
    pthread_mutex_unlock(&link->receive_lock);
    return NULL;
}

int main(void) {
    struct link *link = calloc(1, sizeof *link);
    pthread_mutex_init(&link->send_lock, NULL);
    pthread_mutex_init(&link->receive_lock, NULL);
    pthread_t a, b;
    pthread_create(&a, NULL, sender, link);
    pthread_create(&b, NULL, receiver, link);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    puts(link->last_error ? "failed" : "fine");
    free(link);
    return 0;
}
