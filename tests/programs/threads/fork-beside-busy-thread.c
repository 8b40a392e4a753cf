// The program forks while another thread makes system calls, and each child starts a thread.
// BUILD: gcc -O0
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int stop;

static void *nothing(void *arg) { return arg; }

static void *worker(void *arg) {
    while (!stop) getppid();
    return arg;
}

int main(void) {
    pthread_t busy;
    pthread_create(&busy, NULL, worker, NULL);
    int failed = 0;
    for (int round = 0; round < 40; round++) {
        pid_t child = fork();
        if (child == 0) {
            pthread_t thread;
            pthread_create(&thread, NULL, nothing, NULL);
            pthread_join(thread, NULL);
            _exit(0);
        }
        int status;
        waitpid(child, &status, 0);
        failed += status != 0;
    }
    stop = 1;
    pthread_join(busy, NULL);
    printf("%d children failed\n", failed);
    return failed != 0;
}
