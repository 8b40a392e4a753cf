// about: a release store publishes the first field, but the second is written after it; the flag itself is no error
// build: g++ -std=c++17 -O2 -g
// expect: Possible data race during (read|write) of size 8
#include <atomic>
#include <cstdio>
#include <thread>

struct Message { long header = 0, trailer = 0; } message;
std::atomic<bool> published{false};

int main() {
    std::thread writer([] {
        message.header = 1;
        published.store(true, std::memory_order_release);
        message.trailer = 2; // BUG
    });
    while (!published.load(std::memory_order_acquire)) std::this_thread::yield();
    volatile long header = message.header;
    volatile long trailer = message.trailer; // BUG
    writer.join();
    std::puts(header + trailer > 0 ? "done" : "odd");
}
