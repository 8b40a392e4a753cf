// A coroutine's frames lie inside a global array and stay live while it is suspended; an exception unwinds through arrays.
// BUILD: {gcc,clang} {-O0,-O2}
#include <cstdio>
#include <cstring>
#include <ucontext.h>

ucontext_t caller, coroutine;
int *yielded;
alignas(16) char stack[65536];

void generate() {
    int batch[4];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 4; i++) batch[i] = round + i;
        yielded = batch;
        swapcontext(&coroutine, &caller);
    }
}

void descend(int *outer, int depth) {
    int inner[8] = {depth};
    outer[7] += inner[0];
    if (depth == 0) throw depth;
    descend(outer, depth - 1);
}

int main() {
    int totals[8] = {};
    getcontext(&coroutine);
    coroutine.uc_stack.ss_sp = stack;
    coroutine.uc_stack.ss_size = sizeof stack;
    makecontext(&coroutine, generate, 0);
    for (int round = 0; round < 3; round++) {
        swapcontext(&caller, &coroutine);
        try {
            descend(totals, 3);
        } catch (int) {
            for (int i = 0; i < 4; i++) totals[i] += yielded[i];
        }
    }
    std::printf("%d %d\n", totals[3], totals[7]);
}
