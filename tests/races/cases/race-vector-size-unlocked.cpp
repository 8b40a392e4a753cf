// about: one thread appends to a vector under its mutex while another asks for its size without it
// build: g++ -std=c++17 -O2 -g
// expect: Possible data race during (read|write) of size 8
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

struct Inbox {
    std::mutex mutex;
    std::vector<int> items;

    __attribute__((noinline)) void add(int item) {
        std::lock_guard<std::mutex> hold(mutex);
        items.push_back(item); // BUG
    }
    __attribute__((noinline)) size_t pending() const {
        return items.size(); // BUG
    }
};

int main() {
    Inbox inbox;
    inbox.items.reserve(16);
    size_t seen = 0;
    std::thread writer([&] { inbox.add(7); });
    std::thread reader([&] { seen = inbox.pending(); });
    writer.join();
    reader.join();
    std::puts(seen <= 1 ? "done" : "odd");
}
