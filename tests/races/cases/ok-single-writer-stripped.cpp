// about: clang folds the only writer's atomic load and store into one unlocked instruction
// build: clang++ -std=c++17 -O2
// expect: clean
#include <atomic>
#include <thread>

std::atomic<long> count;

int main() {
    std::thread writer([] { count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release); });
    while (count.load(std::memory_order_acquire) == 0) std::this_thread::yield();
    writer.join();
}
