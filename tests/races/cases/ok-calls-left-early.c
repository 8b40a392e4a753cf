// about: wrapped calls that end in cancellation, longjmp and a coroutine switch, or that a signal's handler interrupts
// build: gcc -O2 -g
// build: gcc -O2 -g -fexceptions -static
// build: musl-gcc -O2 -g -DNO_CONTEXTS
// expect: clean
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

static pthread_mutex_t mutex;
static pthread_cond_t never;
static sem_t ready, posted, silent;
static sigjmp_buf escape;
static int count, from_handler, made_once;

static void clean_up(void *arg) {
    count++;
    pthread_mutex_unlock(arg);
}

static void *await_cancellation(void *arg) {
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(clean_up, &mutex);
    sem_post(&ready);
    for (;;) pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(0);
    return arg;
}

static void post(int signal) {
    from_handler += signal;
    sem_post(&posted);
}
static void jump(int signal) { siglongjmp(escape, signal); }

static void *await_signals(void *arg) {
    if (sigsetjmp(escape, 1) == 0) {
        sem_post(&ready);
        for (;;) sem_wait(&silent);
    }
    pthread_mutex_lock(&mutex);
    count++;
    pthread_mutex_unlock(&mutex);
    return arg;
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
#ifdef NO_CONTEXTS
static void make(void) { made_once = 1; }
static void *use_once(void *arg) { return pthread_once(&once, make), arg; }
#else
static ucontext_t outer, inner;
static void make(void) {
    swapcontext(&inner, &outer);
    made_once = 1;
}
static void coroutine(void) { pthread_once(&once, make); }
static void *use_once(void *arg) {
    static char stack[65536];
    getcontext(&inner);
    inner.uc_stack = (stack_t){stack, 0, sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    swapcontext(&outer, &inner);
    sem_post(&ready);
    swapcontext(&outer, &inner);
    return arg;
}
#endif

int main(void) {
    pthread_t thread;
    sem_init(&ready, 0, 0), sem_init(&posted, 0, 0), sem_init(&silent, 0, 0);
    pthread_create(&thread, NULL, await_cancellation, NULL);
    sem_wait(&ready);
    pthread_mutex_lock(&mutex);
    pthread_cancel(thread);
    count++;
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);

    signal(SIGUSR1, post), signal(SIGUSR2, jump);
    pthread_create(&thread, NULL, await_signals, NULL);
    sem_wait(&ready);
    from_handler = 1;
    pthread_kill(thread, SIGUSR1);
    sem_wait(&posted);
    printf("%d\n", from_handler);
    pthread_kill(thread, SIGUSR2);
    pthread_mutex_lock(&mutex);
    count++;
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);

    pthread_create(&thread, NULL, use_once, NULL);
#ifndef NO_CONTEXTS
    sem_wait(&ready);
#endif
    pthread_once(&once, make);
    printf("%d %d\n", made_once, count);
    pthread_join(thread, NULL);
}
