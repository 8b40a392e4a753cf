// about: opposite orders under one gate, among readers, and of new mutexes in an old frame; recursive and robust mutexes
// build: gcc -O0 -g
// build: musl-gcc -O2 -g
// expect: clean
#include <errno.h>
#include <pthread.h>

static pthread_mutex_t gate, pair[2], recursive, robust;
static pthread_rwlock_t tables[2];
static int guarded;

static void nest(pthread_mutex_t *locks, long first) {
    pthread_mutex_lock(&locks[first]);
    pthread_mutex_lock(&locks[1 - first]);
    pthread_mutex_unlock(&locks[first]);
    pthread_mutex_unlock(&locks[1 - first]);
}

__attribute__((noinline)) static void nest_locals(long first) {
    pthread_mutex_t locals[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    nest(locals, first);
}

static void *work(void *arg) {
    long first = (long)arg;
    pthread_mutex_lock(&gate);
    nest(pair, first);
    pthread_mutex_unlock(&gate);
    pthread_rwlock_rdlock(&tables[first]);
    pthread_rwlock_rdlock(&tables[1 - first]);
    pthread_rwlock_unlock(&tables[0]);
    pthread_rwlock_unlock(&tables[1]);
    for (long i = 0; i < 4; i++) nest_locals(i % 2);
    for (int i = 0; i < 2; i++) pthread_mutex_lock(&recursive);
    for (int i = 0; i < 2; i++) pthread_mutex_unlock(&recursive);
    if (pthread_mutex_lock(&robust) == EOWNERDEAD) pthread_mutex_consistent(&robust);
    guarded++;
    return NULL;
}

int main(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&recursive, &attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    for (long i = 0; i < 4; i++) nest_locals(i % 2);
    pthread_t threads[2];
    for (long i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    return guarded != 2;
}
