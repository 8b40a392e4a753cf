// about: each misuse of a lock is one error
// build: gcc -O0 -g
// contexts: 6
// expect: unlocked lock at 0x\w+ currently held by thread #1
// expect: pthread_mutex_destroy of a locked mutex
// expect: call to pthread_mutex_lock failed\n(.*\n)+.*EDEADLK
// expect: called with un-held mutex
// expect: unlocked an invalid lock
// expect: Attempt to re-lock a non-recursive lock
#define _GNU_SOURCE
#include <pthread.h>

static pthread_mutex_t foreign, destroyed, never_locked, twice;
static pthread_mutex_t checking = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t condition;

static void *release(void *arg) {
    pthread_mutex_unlock(&foreign); // BUG
    return arg;
}

int main(void) {
    pthread_t thread;
    pthread_mutex_lock(&foreign);
    pthread_create(&thread, NULL, release, NULL);
    pthread_join(thread, NULL);

    pthread_mutex_lock(&destroyed);
    pthread_mutex_destroy(&destroyed); // BUG

    pthread_mutex_lock(&checking);
    pthread_mutex_lock(&checking); // BUG
    pthread_mutex_unlock(&checking);
    pthread_cond_wait(&condition, &checking); // BUG

    pthread_mutex_unlock(&never_locked); // BUG

    pthread_mutex_lock(&twice);
    pthread_mutex_lock(&twice); // BUG
}
