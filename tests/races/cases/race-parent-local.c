// about: a thread is given the address of its parent's local, which the parent goes on to change
// build: gcc -O2 -g
// expect: Possible data race during (read|write) of size 4
#include <pthread.h>
#include <stdio.h>

static void *work(void *arg) {
    long id = *(int *)arg; // BUG
    return (void *)id;
}

int main(void) {
    int id = 1;
    pthread_t thread;
    pthread_create(&thread, NULL, work, &id);
    id = 2; // BUG
    void *result;
    pthread_join(thread, &result);
    puts(result ? "done" : "odd");
    return 0;
}
