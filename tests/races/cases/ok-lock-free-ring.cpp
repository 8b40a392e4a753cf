// about: a ring for one producer and one consumer reuses its slots with no locked instruction anywhere
// build: clang++ -std=c++17 -O2 -gdwarf-4
// expect: clean
#include <atomic>
#include <cstdio>
#include <thread>

class Ring {
public:
    bool push(long value) {
        unsigned tail = tail_.load(std::memory_order_relaxed);
        if (tail - head_.load(std::memory_order_acquire) == kSlots) return false;
        slots_[tail % kSlots] = value;
        tail_.store(tail + 1, std::memory_order_release);
        return true;
    }
    bool pop(long &value) {
        unsigned head = head_.load(std::memory_order_relaxed);
        if (head == tail_.load(std::memory_order_acquire)) return false;
        value = slots_[head % kSlots];
        head_.store(head + 1, std::memory_order_release);
        return true;
    }

private:
    static constexpr unsigned kSlots = 32;
    long slots_[kSlots];
    std::atomic<unsigned> head_{0}, tail_{0};
} ring;

int main() {
    std::thread producer([] {
        for (long i = 1; i <= 500; i++)
            while (!ring.push(i)) std::this_thread::yield();
    });
    long sum = 0;
    for (long value, taken = 0; taken < 500;) {
        if (ring.pop(value)) sum += value, taken++;
        else std::this_thread::yield();
    }
    producer.join();
    std::printf("%ld\n", sum);
}
