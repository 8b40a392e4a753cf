// about: scoped_lock takes a pair in either order by trying, and new mutexes at old addresses start with no order
// build: g++ -std=c++17 -O0 -g
// expect: clean
#include <cstdio>
#include <memory>
#include <mutex>
#include <thread>

std::mutex left, right;
int swaps;

struct Pair { std::mutex locks[2]; };

void use_fresh_pair(int first) {
    auto pair = std::make_unique<Pair>();
    std::lock_guard<std::mutex> outer(pair->locks[first]), inner(pair->locks[1 - first]);
}

int main() {
    std::thread a([] { std::scoped_lock both(left, right); swaps++; });
    std::thread b([] { std::scoped_lock both(right, left); swaps++; });
    a.join();
    b.join();
    for (int i = 0; i < 4; i++) use_fresh_pair(i % 2);
    std::printf("%d\n", swaps);
}
