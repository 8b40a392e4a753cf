// about: a cycle of three locks, one of them a reader-writer lock, with every acquisition shown
// build: gcc -O0 -g
// expect: lock order .* violated
#include <pthread.h>

static pthread_mutex_t a, b;
static pthread_rwlock_t c;

int main(void) {
    pthread_mutex_lock(&a); // BUG
    pthread_mutex_lock(&b); // BUG
    pthread_mutex_unlock(&a);
    pthread_rwlock_wrlock(&c); // BUG
    pthread_mutex_unlock(&b);
    pthread_mutex_lock(&a); // BUG
    pthread_mutex_unlock(&a);
    pthread_rwlock_unlock(&c);
}
