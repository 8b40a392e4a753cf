// about: relaxed accesses between a release fence and an acquire fence; on x86 the fences are no instructions at all
// build: g++ -std=c++17 -O2 -g
// expect: clean
#include <atomic>
#include <cstdio>
#include <thread>

long payload;
std::atomic<int> published{0};

int main() {
    std::thread writer([] {
        payload = 42;
        std::atomic_thread_fence(std::memory_order_release);
        published.store(1, std::memory_order_relaxed);
    });
    while (!published.load(std::memory_order_relaxed)) std::this_thread::yield();
    std::atomic_thread_fence(std::memory_order_acquire);
    std::printf("%ld\n", payload);
    writer.join();
}
