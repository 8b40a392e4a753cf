// about: a request's address goes to a worker through a pipe, and an eventfd says that the reply is written
// build: gcc -O2 -g
// expect: clean
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct request { long question, reply; };
static int requests[2], replies;

static void *serve(void *arg) {
    struct request *request;
    while (read(requests[0], &request, sizeof request) == sizeof request) {
        request->reply = request->question * 3;
        eventfd_write(replies, 1);
    }
    return arg;
}

int main(void) {
    replies = eventfd(0, 0);
    if (replies < 0 || pipe(requests) != 0) return 1;
    pthread_t thread;
    pthread_create(&thread, NULL, serve, NULL);
    long sum = 0;
    for (long i = 0; i < 20; i++) {
        struct request request = {i, 0}, *address = &request;
        eventfd_t count;
        if (write(requests[1], &address, sizeof address) != sizeof address) return 1;
        eventfd_read(replies, &count);
        sum += request.reply;
    }
    close(requests[1]);
    pthread_join(thread, NULL);
    printf("%ld\n", sum);
    return 0;
}
