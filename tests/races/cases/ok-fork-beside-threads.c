// about: a forked child uses what a vanished thread was writing, releases its lock, and starts a thread of its own
// build: gcc -O0 -g
// expect: clean
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t mutex;
static sem_t holds, forked;
static long progress;

static void *work(void *arg) {
    pthread_mutex_lock(&mutex);
    sem_post(&holds);
    progress++;
    sem_wait(&forked);
    pthread_mutex_unlock(&mutex);
    return arg;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    sem_wait(&holds);
    if (fork() == 0) {
        progress = 0;
        pthread_mutex_init(&mutex, NULL);
        pthread_create(&thread, NULL, work, NULL);
        sem_post(&forked);
        pthread_join(thread, NULL);
        exit(progress != 1);
    }
    int status;
    wait(&status);
    printf("%d %d\n", status, system("exit 3"));
    sem_post(&forked);
    pthread_join(thread, NULL);
}
