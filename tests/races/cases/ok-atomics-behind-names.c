// about: atomics that show only in a macro, in a member's declaration, and over several lines
// build: clang -O2 -gdwarf-4
// build: gcc -O0 -g
// expect: clean
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define POKE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
typedef _Atomic(int) Signal;

struct channel {
    char first, neighbour, other_neighbour, third_neighbour;
    Signal second;
    long data[2];
};

static void *produce(void *arg) {
    struct channel *channel = arg;
    channel->data[0] = 1;
    POKE(channel->first, 1);
    channel->neighbour = 1;
    channel->other_neighbour = 1;
    channel->third_neighbour = 1;
    channel->data[1] = 2;
    atomic_store_explicit(
        &channel->second,
        1,
        memory_order_release);
    return NULL;
}

int main(void) {
    struct channel *channel = calloc(1, sizeof *channel);
    pthread_t thread;
    pthread_create(&thread, NULL, produce, channel);
    while (!PEEK(channel->first)) sched_yield();
    long sum = channel->data[0];
    while (!channel->second) sched_yield();
    sum += channel->data[1];
    pthread_join(thread, NULL);
    return sum != 3;
}
