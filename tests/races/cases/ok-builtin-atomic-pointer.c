// about: compiler built-ins publish an ordinary pointer; neither its type nor the instructions say that it is atomic
// build: gcc -O2 -g
// expect: clean
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct config { int workers, port; };
static struct config *current;

static void *load_config(void *arg) {
    struct config *fresh = malloc(sizeof *fresh);
    fresh->workers = 4;
    fresh->port = 8080;
    __atomic_store_n(&current, fresh, __ATOMIC_RELEASE);
    return arg;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, load_config, NULL);
    struct config *config;
    do {
        usleep(50000);
        config = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    } while (!config);
    printf("%d %d\n", config->workers, config->port);
    pthread_join(thread, NULL);
    free(config);
    return 0;
}
