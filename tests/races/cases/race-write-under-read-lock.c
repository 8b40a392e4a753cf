// about: a lookup writes a cache while it holds only the read side of a lock; readers do not order each other
// build: gcc -O2 -g
// expect: Possible data race during write of size 8
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
long last_key;

static void *look_up(void *key) {
    usleep(50000 * (long)key);
    pthread_rwlock_rdlock(&lock);
    last_key = (long)key; // BUG
    pthread_rwlock_unlock(&lock);
    return NULL;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, look_up, (void *)1);
    pthread_create(&b, NULL, look_up, (void *)2);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    puts(last_key ? "done" : "odd");
    return 0;
}
