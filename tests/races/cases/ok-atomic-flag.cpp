// about: a release store and an acquire load, both plain moves, hand over a string; inlined frames name std::atomic
// build: g++ -std=c++17 -O2 -g
// expect: clean
#include <atomic>
#include <cstdio>
#include <string>
#include <thread>

std::string greeting;
std::atomic<bool> published{false};

int main() {
    std::thread writer([] {
        greeting.assign(40, 'a');
        published.store(true, std::memory_order_release);
    });
    while (!published.load(std::memory_order_acquire)) std::this_thread::yield();
    std::printf("%zu %c\n", greeting.size(), greeting[39]);
    writer.join();
}
