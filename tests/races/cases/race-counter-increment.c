// about: two threads increment one global without a lock; the load and the store of that line are one error
// build: gcc -O0 -g
// build: gcc -O0 -g -static
// build: musl-gcc -O0 -g -static
// expect: Possible data race during (read|write) of size 8
#include <pthread.h>
#include <stdio.h>

static long requests;

static void *serve(void *arg) {
    for (int i = 0; i < 1000; i++)
        requests++; // BUG
    return arg;
}

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, serve, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    puts(requests > 0 ? "served" : "idle");
    return 0;
}
