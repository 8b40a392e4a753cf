// about: a one-shot event on a raw futex; the waiter may find it set and never enter the kernel
// build: gcc -O2 -g
// expect: clean
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int event;
long answer;

static void *wait_for_answer(void *delay) {
    usleep((long)delay);
    while (!atomic_load_explicit(&event, memory_order_acquire))
        syscall(SYS_futex, &event, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
    return (void *)answer;
}

int main(void) {
    pthread_t early, late;
    pthread_create(&early, NULL, wait_for_answer, (void *)0);
    pthread_create(&late, NULL, wait_for_answer, (void *)100000);
    usleep(50000);
    answer = 42;
    atomic_store_explicit(&event, 1, memory_order_release);
    syscall(SYS_futex, &event, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    void *first, *second;
    pthread_join(early, &first);
    pthread_join(late, &second);
    printf("%ld %ld\n", (long)first, (long)second);
    return 0;
}
