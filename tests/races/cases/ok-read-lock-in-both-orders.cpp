// about: a lock that is only ever read-locked closes no cycle
// build: g++ -std=c++17 -O0 -g
// expect: clean
#include <mutex>
#include <shared_mutex>
#include <thread>

std::shared_mutex table;
std::mutex counter;

int main() {
    std::thread([] {
        std::shared_lock outer(table);
        std::lock_guard inner(counter);
    }).join();
    std::lock_guard outer(counter);
    std::shared_lock inner(table);
}
