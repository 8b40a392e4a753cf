// about: one side of the race is the kernel, which fills a buffer that another thread looks at
// build: gcc -O0 -g
// build: musl-gcc -O0 -g
// expect: Possible data race during (read|write)
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int ends[2];
static char buffer[16];

static void *receive(void *arg) {
    ssize_t got = read(ends[0], buffer, 5); // BUG
    return got == 5 ? arg : NULL;
}

int main(void) {
    if (pipe(ends) != 0 || write(ends[1], "hello", 5) != 5) return 1;
    pthread_t thread;
    pthread_create(&thread, NULL, receive, NULL);
    char first = buffer[0]; // BUG
    pthread_join(thread, NULL);
    puts(first == 0 || first == 'h' ? "done" : "odd");
    return 0;
}
