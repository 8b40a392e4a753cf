// A stored lambda reads a local that it captured by reference, after a later call has taken over that stack.
// BUILD: {gcc,clang} -O2
// EXPECT-ANYWHERE: InvalidRead size=8 says="counters[16]" says="which has returned"
// VALGRIND-DIFFERS: it misses this
#include <cstdio>
#include <functional>

#include "support.h"

std::function<long()> on_tick;

NOINLINE void install(long start) {
    long counters[16] = {};
    counters[4] = start;
    on_tick = [&counters] {
        return counters[4];
    };
    on_tick();
}

NOINLINE long dispatch() {
    volatile long queue[64] = {};
    return on_tick() + queue[1];
}

int main() {
    install(7);
    dispatch();
    std::puts("finished");
}
